from spade_job import Job, run

from spade_eval.core.objects import read_object, write_object
from spade_eval.metrics.base import Context
from spade_eval.models.build import build_model
from spade_eval.studies.tradeoff.measure import tradeoff_split
from spade_eval.workflow.context import read_context
from spade_eval.workflow.fitting import chosen_spec, read_validation


def main(job: Job) -> None:
    params, context = job.params, read_context(job)
    tradeoff = tradeoff_split(
        context,
        read_object(job.input.deep)[0],
        Context(read_validation(job), options=context.options),
        build_model(job.seed, **chosen_spec(job)),
        params.strengths,
        params.max_ndcg_loss,
        params.k,
    )
    write_object(job.output.measured, tradeoff)


if __name__ == "__main__":
    run(main)
