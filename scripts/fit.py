from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split, write_lists
from spade_eval.models.build import build_model
from spade_eval.records.provenance import loaded_versions
from spade_eval.workflow.job_files import chosen_spec


@run
def main(job: Job) -> None:
    """For the rule fit and for fit_deep, which asks for the deep lists alone."""
    split, spec = read_split(vars(job.input)), chosen_spec(job)
    model = build_model(job.seed, **spec)
    if depth := getattr(job.params, "depth", 0):
        write_object(job.output.deep, [model.lists_for(split, depth), model.settings()])
        return
    lists = model.lists_for(split, job.params.k, job.params.lift_k)
    write_lists(job.output.lists, lists, split, model=spec, versions=loaded_versions())
    write_object(job.output.deep, [lists.deep, model.settings()])
