from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.datasets.protocols import PARTS
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.reader import Inputs, layout_from


def main(job: Job) -> None:
    inputs, sources, split = Inputs(layout_from(job.params.layout)), job.params.sources, None
    if reading := sources["split"]:
        files = {part: reading[part] for part in PARTS}
        split = inputs.split(files, reading["threshold"], reading["drop_seen"])[1]
    masks = read_masks(inputs, split, sources["exclude"], sources["validation"])
    write_object(job.output.masks, masks)


if __name__ == "__main__":
    run(main)
