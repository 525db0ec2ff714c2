from spade_eval.atomic import read_json
from spade_eval.core.store import read_split, write_lists
from spade_eval.models.build import build_model
from spade_eval.provenance import loaded_versions
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    split = read_split(vars(job.input))
    spec = read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model
    lists = build_model(job.seed, **spec).lists_for(split, job.params.k)
    write_lists(job.output.lists, lists, split, model=spec, versions=loaded_versions())
