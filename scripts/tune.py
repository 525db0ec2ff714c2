from functools import partial
from pkgutil import resolve_name

from spade_job import Job, run

from spade_eval.models.tuning import by_ndcg, tune
from spade_eval.records.atomic import write_json
from spade_eval.workflow.job_files import read_validation


@run
def main(job: Job) -> None:
    maker, params = job.params.objective["maker"], job.params
    objective = partial(resolve_name(maker), job) if maker else by_ndcg
    validation = read_validation(job, item_table=job.input.item_table)
    choice = tune(validation, params.grid, params.k, job.seed, objective)
    write_json(job.output.choice, choice)
