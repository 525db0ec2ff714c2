from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.models.reference import fit_reference
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    reference = fit_reference(read_split(vars(job.input)), job.params.k, job.seed)
    write_object(job.output.reference, reference)
