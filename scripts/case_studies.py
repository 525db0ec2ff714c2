from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_items
from spade_eval.datasets.prepare import WHOLE, prepare
from spade_eval.metrics.options import SpadeOptions
from spade_eval.paper.cases import study_cases


@run
def main(job: Job) -> None:
    all_ratings = prepare(job.input.interactions, core=job.params.core).parts[WHOLE]
    items, options = read_items(job.input.item_table), SpadeOptions(**job.params.options)
    cases = study_cases(all_ratings, items, job.params.cases, job.params.seeds, options)
    write_object(job.output.cases, cases)
