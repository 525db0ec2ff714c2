from spade_eval.core.objects import read_object, write_object
from spade_eval.studies.audit.measure import audit_split
from spade_eval.workflow.context import named_lists, read_context, read_reference
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    context, (reference, _) = read_context(job), read_reference(job)
    honest, ease = named_lists(job, job.params.honest, context.split), read_object(job.input.deep)
    audit = audit_split(context, honest, ease, reference, job.params.thresholds, job.params.k)
    write_object(job.output.measured, audit)
