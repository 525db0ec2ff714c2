from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.planes import gather_geometry, planes_for, write_geometry
from spade_eval.paper.ablation import ablate


@run
def main(job: Job) -> None:
    split = read_split(vars(job.input))
    if getattr(job.input, "shards", None):
        gather_geometry(job.output.geometry, job.input.shards)
    else:
        planes = planes_for(job.params.variants, SpadeOptions(**job.params.options), job.seed)
        write_geometry(job.output.geometry, split, planes, *job.shard)
    if hasattr(job.output, "ablation"):
        table = ablate(split).assign(dataset=job.dataset, seed=job.seed)
        write_object(job.output.ablation, table)
