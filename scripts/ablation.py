from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.summary import write_frame
from spade_eval.core.store import read_split
from spade_eval.paper.ablation import ablate


def main(job: Job) -> None:
    table = ablate(read_split(job.input))
    write_frame(
        job.output[0], table.assign(dataset=job.wildcards.dataset, seed=int(job.wildcards.seed))
    )


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
