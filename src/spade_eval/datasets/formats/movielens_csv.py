"""MovieLens 20M, 25M, 32M and latest (Harper and Konstan 2015): CSV with headers, UTF-8."""

import csv
from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.items import NO_GENRES, items_table
from spade_eval.datasets.archives import single
from spade_eval.datasets.formats.movielens_dat import RATINGS
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.lines import chunks, malformed, numbered_lines, parse_rows

HEADER = "userId,movieId,rating,timestamp"


def interactions(source: Source) -> Iterator[pa.Table]:
    for member in source.required(single(source.files, "ratings.csv"), "ratings.csv"):
        for first, chunk in chunks(member):
            if first == 1 and chunk:
                header, _, chunk = chunk.partition(b"\n")
                if (found := header.decode("latin-1").strip()).replace(
                    '"', ""
                ).lower() != HEADER.lower():
                    raise malformed(member, 1, found, f"the header {HEADER}")
                first = 2
            yield parse_rows(member, first, chunk, RATINGS, HEADER)


def items(source: Source) -> pa.Table | None:
    movies = []
    for member in single(source.files, "movies.csv"):
        for number, line in numbered_lines(member, "utf-8"):
            if number > 1 and line.strip():
                movies.append(fields := next(csv.reader([line])))
                if len(fields) != 3:
                    raise malformed(member, number, line, "movieId,title,genres")
    if not movies:
        return None
    ids, titles, genres = zip(*movies, strict=True)
    return items_table(ids, titles, [[] if g in ("", NO_GENRES) else g.split("|") for g in genres])
