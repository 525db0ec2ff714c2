from spade_eval.workflow.job import Job, run_job
from spade_eval.core.store import read_split, write_lists
from spade_eval.models.build import build_model
from spade_eval.provenance import loaded_versions
from spade_eval.workflow.handover import read_json


def main(job: Job) -> None:
    split = read_split(job.input)
    spec = read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model
    lists = build_model(int(job.wildcards.seed), **spec).lists_for(split, job.params.k)
    about = {"model": spec, "versions": loaded_versions()}
    write_lists(job.output[0], lists, split, **about)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
