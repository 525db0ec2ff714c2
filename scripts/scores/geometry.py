import pyarrow as pa

from spade_eval.core.pairs import row_numbers
from spade_eval.core.store import read_split, write_tables
from spade_eval.metrics.geometry import locate
from spade_eval.metrics.options import SpadeOptions
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    split = read_split(vars(job.input))
    users, items = split.users.take(row_numbers(split.test)), split.items.take(split.test.indices)
    columns = {"user": users, "item": items}
    for prefix, options in job.params.planes.items():
        geometry = locate(split, SpadeOptions(**options))
        columns |= {prefix + name: values for name, values in vars(geometry).items()}
    write_tables(job.output.geometry, [pa.table(columns)], job.params.planes)
