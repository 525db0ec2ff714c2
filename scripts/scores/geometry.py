from spade_eval.core.store import read_split
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.planes import gather_geometry, planes_for, write_geometry
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    if getattr(job.input, "shards", None):
        gather_geometry(job.output.geometry, job.input.shards)
    else:
        planes = planes_for(job.params.readings, SpadeOptions(**job.params.options), job.seed)
        write_geometry(job.output.geometry, read_split(vars(job.input)), planes, *job.shard)
