import pyarrow as pa

from spade_eval.data.pairs import row_numbers
from spade_eval.data.store import read_split, write_tables
from spade_eval.metrics.geometry import locate_test_items
from spade_eval.metrics.options import SpadeOptions
from spade_eval.workflow.job import Job, run_job


def main(job: Job) -> None:
    split = read_split(job.input)
    geometry = locate_test_items(split, SpadeOptions(**job.params.options))
    users, items = split.users.take(row_numbers(split.test)), split.items.take(split.test.indices)
    table = pa.table({"user": users, "item": items, **vars(geometry)})
    write_tables(job.output[0], [table], {"options": job.params.options})


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
