from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.models.build import build_model
from spade_eval.records.atomic import read_json
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    split, depth = read_split(vars(job.input)), int(job.wildcards.depth)
    spec = read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model
    model = build_model(job.seed, **spec)
    write_object(job.output.deep, [model.lists_for(split, depth), model.settings()])
