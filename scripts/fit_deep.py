from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.models.build import build_model
from spade_eval.workflow.fitting import chosen_spec


def main(job: Job) -> None:
    split, depth = read_split(vars(job.input)), int(job.wildcards.depth)
    model = build_model(job.seed, **chosen_spec(job))
    write_object(job.output.deep, [model.lists_for(split, depth), model.settings()])


if __name__ == "__main__":
    run(main)
