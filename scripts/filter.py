from itertools import chain

from spade_job import Job, run

from spade_eval.core.store import pair_tables, read_details, timed_tables, write_tables
from spade_eval.datasets.official import compare_with_official
from spade_eval.datasets.prepare import WHOLE, prepare


def main(job: Job) -> list[str]:
    core = prepare(job.input.interactions, **job.params.settings)
    about = read_details(job.input.interactions) | {"sizes": core.sizes}
    about["notes"] += core.notes
    about["notes"] += compare_with_official(core.sizes, job.params.raw_counts, job.params.verified)
    tables = chain.from_iterable(
        timed_tables(pairs, counted=True) if name == WHOLE else pair_tables(pairs, part=name)
        for name, pairs in core.parts.items()
    )
    write_tables(job.output.core, tables, about)
    return about["notes"]


if __name__ == "__main__":
    run(main)
