from itertools import chain

from spade_job import Job, run

from spade_eval.core.store import pair_tables, read_details, timed_tables, write_tables
from spade_eval.datasets.official import compare_with_official
from spade_eval.datasets.prepare import WHOLE, prepare


@run
def main(job: Job) -> list[str]:
    core = prepare(job.input.interactions, **job.params.settings)
    about = read_details(job.input.interactions) | {"sizes": core.sizes, "window": core.window}
    about["warnings"] += core.warnings
    notes = core.notes + compare_with_official(
        core.sizes, job.params.raw_counts, job.params.verified
    )
    about["notes"] += notes
    tables = chain.from_iterable(
        timed_tables(pairs, counted=True) if name == WHOLE else pair_tables(pairs, part=name)
        for name, pairs in core.parts.items()
    )
    write_tables(job.output.core, tables, about)
    return [*notes, *core.warnings]
