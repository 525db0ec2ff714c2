from itertools import chain

from spade_eval.workflow.job import Job, run_job
from spade_eval.core.store import pair_tables, read_details, write_tables
from spade_eval.datasets.prepare import WHOLE, compare_with_official, prepare


def main(job: Job) -> list[str]:
    core = prepare(job.input.interactions, **job.params.settings)
    notes = core.notes + compare_with_official(core.sizes, job.params.raw_counts)
    about = read_details(job.input.interactions) | {"sizes": core.sizes}
    about["notes"] += notes
    tables = chain.from_iterable(
        pair_tables(pairs) if name == WHOLE else pair_tables(pairs, part=name)
        for name, pairs in core.parts.items()
    )
    write_tables(job.output[0], tables, about)
    return notes


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
