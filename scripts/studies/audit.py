from spade_eval.core.objects import write_object
from spade_eval.models.build import build_model
from spade_eval.studies.audit.measure import cheating_lists, score_with_sum
from spade_eval.workflow.context import named_lists, read_context
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    context = read_context(job)
    honest = named_lists(job, job.params.honest, context.split)
    models = {name: build_model(job.seed, **spec) for name, spec in job.params.models.items()}
    cheats = cheating_lists(context, models, job.params.thresholds, job.params.k)
    write_object(job.output.measured, score_with_sum(context, honest | cheats))
