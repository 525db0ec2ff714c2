"""MovieLens 1M (Harper and Konstan 2015): `::` between fields, Latin-1."""

from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.items import items_table
from spade_eval.datasets.archives import single
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.lines import chunks, matched_lines, parse_rows

RATINGS = pa.schema(
    {"user": pa.int32(), "item": pa.int32(), "rating": pa.float32(), "time": pa.int64()}
)


def interactions(source: Source) -> Iterator[pa.Table]:
    for member in source.required(single(source.files, "ratings.dat"), "ratings.dat"):
        for first, chunk in chunks(member):
            text = chunk.replace(b"::", b",")
            yield parse_rows(member, first, text, RATINGS, "user::movie::rating::timestamp")


def items(source: Source) -> pa.Table | None:
    movies = [
        match.groups()
        for member in single(source.files, "movies.dat")
        for match in matched_lines(member, "latin-1", r"(\d+)::(.*)::([^:]*)", "id::title::genres")
    ]
    if not movies:
        return None
    ids, titles, genres = zip(*movies, strict=True)
    return items_table(ids, titles, [listed.split("|") if listed else [] for listed in genres])
