from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split, write_lists
from spade_eval.models.build import build_model
from spade_eval.records.provenance import loaded_versions
from spade_eval.workflow.fitting import chosen_spec


def main(job: Job) -> None:
    split, k, depth = read_split(vars(job.input)), job.params.k, job.params.depth
    spec = chosen_spec(job)
    model = build_model(job.seed, **spec)
    lists = model.lists_for(split, max(k, depth))
    write_lists(job.output.lists, lists.top(k), split, model=spec, versions=loaded_versions())
    write_object(job.output.deep, [lists.top(depth), model.settings()] if depth else None)


if __name__ == "__main__":
    run(main)
