from spade_eval.workflow.job import Job, run_job
from spade_eval.atomic import write_json
from spade_eval.core.store import pair_tables, read_details, write_tables
from spade_eval.datasets.prepare import read_parts, split_for_seed


def main(job: Job) -> None:
    seed = int(job.wildcards.seed)
    parts, sizes = split_for_seed(read_parts(job.input.core), seed, **job.params.settings)
    for name, pairs in parts.items():
        write_tables(job.output[name], pair_tables(pairs))
    about = read_details(job.input.core)
    write_json(job.output.about, about | {"sizes": about["sizes"] | sizes})


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
