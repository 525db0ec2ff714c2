from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.reader import Inputs, layout_from


@run
def main(job: Job) -> None:
    inputs = Inputs(layout_from(job.params.layout))
    write_object(job.output.masks, read_masks(inputs, **job.params.sources))
