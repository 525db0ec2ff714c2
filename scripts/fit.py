from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split, write_lists
from spade_eval.models.build import build_model
from spade_eval.records.provenance import loaded_versions
from spade_eval.workflow.job_files import chosen_spec


def main(job: Job) -> None:
    """For the rule fit and for fit_deep, which asks for the deep lists alone."""
    split, spec = read_split(vars(job.input)), chosen_spec(job)
    k, depth = getattr(job.params, "k", 0), job.params.depth
    model = build_model(job.seed, **spec)
    lists = model.lists_for(split, max(k, depth))
    if k:
        write_lists(job.output.lists, lists.top(k), split, model=spec, versions=loaded_versions())
    write_object(job.output.deep, [lists.top(depth), model.settings()] if depth else None)


if __name__ == "__main__":
    run(main)
