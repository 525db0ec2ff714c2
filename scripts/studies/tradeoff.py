from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_split
from spade_eval.metrics.base import Context
from spade_eval.models.build import build_model
from spade_eval.records.atomic import read_json
from spade_eval.studies.tradeoff.measure import tradeoff_split
from spade_eval.workflow.context import read_context
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    params, context = job.params, read_context(job)
    spec = read_json(job.input.tuned[0])["chosen"] if job.input.tuned else params.model
    parts = dict(zip(("train", "history", "test"), job.input.validation, strict=True))
    tradeoff = tradeoff_split(
        context,
        read_object(job.input.deep)[0],
        Context(read_split(parts), options=context.options),
        build_model(job.seed, **spec),
        params.strengths,
        params.max_ndcg_loss,
        params.k,
    )
    write_object(job.output.measured, tradeoff)
