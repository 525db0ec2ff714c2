from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.paper.ablation import ablate
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    table = ablate(read_split(vars(job.input)))
    write_object(job.output.table, table.assign(dataset=job.wildcards.dataset, seed=job.seed))
