"""Generated data, for the demo and for tests."""

from collections.abc import Iterator

import pyarrow as pa

from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.generator import Generator


def interactions(source: Source) -> Iterator[pa.Table]:
    for table in Generator(**source.settings["generator"]).interactions():
        yield table.drop_columns("planted")


def items(source: Source) -> pa.Table:
    return Generator(**source.settings["generator"]).item_table()
