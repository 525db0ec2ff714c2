from spade_job import Job, run

from spade_eval.core.objects import read_object, write_object
from spade_eval.models.build import build_model
from spade_eval.studies.tradeoff.measure import tradeoff_split
from spade_eval.workflow.job_files import chosen_spec, read_validation
from spade_eval.workflow.scorer import read_scorer


@run
def main(job: Job) -> None:
    params = job.params
    tradeoff = tradeoff_split(
        read_scorer(job),
        read_object(job.input.deep)[0],
        read_validation(job, item_table=job.input.item_table),
        build_model(job.seed, **chosen_spec(job)),
        params.strengths,
        params.max_ndcg_loss,
    )
    write_object(job.output.measured, tradeoff)
