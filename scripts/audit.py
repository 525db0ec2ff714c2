from spade_job import Job, run

from spade_eval.core.objects import read_object, write_object
from spade_eval.studies.audit.measure import audit_split
from spade_eval.workflow.scorer import named_lists, read_scorer


@run
def main(job: Job) -> None:
    scorer = read_scorer(job)
    honest = named_lists(job, job.params.honest, scorer.context.split)
    ease, _ = read_object(job.input.deep)
    write_object(job.output.measured, audit_split(scorer, honest, ease, job.params.thresholds))
