from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.models.reference import fit_reference
from spade_eval.workflow.job_files import read_validation


@run
def main(job: Job) -> None:
    split, k = read_split(vars(job.input)), job.params.k
    reference = fit_reference(split, k, job.seed, divide=lambda *_: read_validation(job))
    write_object(job.output.reference, reference)
