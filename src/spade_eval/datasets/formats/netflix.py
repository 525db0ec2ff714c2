"""The Netflix Prize: a line `MovieID:`, then that movie's ratings. Kaggle's copy is read too."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.items import items_table
from spade_eval.core.store import ROW_GROUP
from spade_eval.datasets.archives import Member, members
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.lines import chunks, malformed, matched_lines, parse_rows

RATINGS = pa.schema({"user": pa.int32(), "rating": pa.int8(), "time": pa.date32()})
EXPECTED = "CustomerID,Rating,YYYY-MM-DD after a line MovieID:"


def interactions(source: Source) -> Iterator[pa.Table]:
    found = members(source.files, r"mv_\d+\.txt|combined_data_\d+\.txt")
    waiting, rows = [], 0
    for member in source.required(found, "mv_*.txt or combined_data_*.txt"):
        for table in _movies(member):
            waiting.append(table)
            rows += len(table)
            if rows >= ROW_GROUP:
                yield pa.concat_tables(waiting)
                waiting, rows = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _movies(member: Member) -> Iterator[pa.Table]:
    movie = None
    for number, chunk in chunks(member):
        start = 0
        while start < len(chunk):
            colon = chunk.find(b":", start)
            end = len(chunk) if colon < 0 else max(chunk.rfind(b"\n", start, colon) + 1, start)
            if (ratings := chunk[start:end]).strip():
                if movie is None:
                    raise malformed(member, number, ratings.split()[0].decode("latin-1"), EXPECTED)
                yield _ratings(parse_rows(member, number, ratings, RATINGS, EXPECTED), movie)
            if colon < 0:
                break
            number += ratings.count(b"\n")
            start = chunk.find(b"\n", colon) + 1 or len(chunk)
            heading = chunk[end:start].strip()
            if not heading[:-1].isdigit() or len(heading) > 10:
                raise malformed(member, number, heading.decode("latin-1"), EXPECTED)
            movie, number = int(heading[:-1]), number + 1


def _ratings(table: pa.Table, movie: int) -> pa.Table:
    seconds = pc.multiply(table["time"].cast(pa.int32()).cast(pa.int64()), 86_400)
    item = pa.repeat(pa.scalar(movie, pa.int32()), len(table))
    return pa.table(
        {"user": table["user"], "item": item, "rating": table["rating"], "time": seconds}
    )


def items(source: Source) -> pa.Table | None:
    for member in members(source.files, r"movie_titles\.(txt|csv)"):
        # Titles hold unquoted commas, and a few years are NULL.
        movies = list(matched_lines(member, "latin-1", r"(\d+),([^,]*),(.*)", "id,year,title"))
        titles = [f"{m[3]} ({m[2]})" if m[2].isdecimal() else m[3] for m in movies]
        return items_table([m[1] for m in movies], titles)
    return None
