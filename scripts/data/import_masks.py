from spade_eval.core.objects import write_object
from spade_eval.inputs.loading import import_masks
from spade_eval.inputs.reader import Inputs, layout_from
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    inputs, reading, split = Inputs(layout_from(job.params.layout)), job.params.split, None
    if reading:
        files = {part: reading[part] for part in ("train", "history", "test")}
        split = inputs.split(files, reading["threshold"], reading["drop_seen"])[1]
    write_object(job.output.masks, import_masks(inputs, job.params.exclude, split))
