from spade_eval.atomic import read_json
from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.metrics.base import Context
from spade_eval.models.build import build_model
from spade_eval.studies.tradeoff.measure import choose_strength, score_strengths
from spade_eval.workflow.context import read_context
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    k, strengths = job.params.k, job.params.strengths
    spec = read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model
    context, model = read_context(job), build_model(job.seed, **spec)
    parts = dict(zip(("train", "history", "test"), job.input.validation, strict=True))
    validation = Context(read_split(parts), options=context.options)
    curve = score_strengths(validation, model, strengths, k)
    chosen = choose_strength(curve, k, job.params.max_ndcg_loss)
    scores = score_strengths(context, model, strengths, k)
    variants = {f"{strength:g}": own for strength, own in scores.items()}
    write_object(job.output.measured, [variants | {"chosen": scores[chosen]}, chosen])
