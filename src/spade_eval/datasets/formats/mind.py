"""MIND-small (Wu et al. 2020), train and dev: each user's history and impressions.

The setting `impressions` says which of those count: all that were `shown`, or the `clicked` ones.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np
import pyarrow as pa

from spade_eval.core.ids import Coded, encode
from spade_eval.core.items import items_table
from spade_eval.core.pairs import Pairs
from spade_eval.core.store import pair_tables
from spade_eval.datasets.archives import members
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.lines import matched_lines
from spade_eval.runtime.errors import unknown_name

BEHAVIOR = r"[^\t]*\t([^\t]+)\t[^\t]*\t([^\t]*)\t((?:[^\s-]++-[01] *+)*+)"
NEWS = r"([^\t]+)\t([^\t]*)\t([^\t]*)\t([^\t]*)(?:\t[^\t]*){4}"
IMPRESSIONS = {"shown": re.compile(r"([^\s-]++)-[01]"), "clicked": re.compile(r"([^\s-]++)-1")}


def interactions(source: Source) -> Iterator[pa.Table]:
    if (setting := source.settings.get("impressions", "shown")) not in IMPRESSIONS:
        raise unknown_name("`impressions` setting", str(setting), IMPRESSIONS)
    expected = "5 tab-separated fields that end with impressions such as N1-0 N2-1"
    found = members(source.files, r"behaviors\.tsv", everywhere=True)
    # Articles are held as numbers: the full files name them over ten million times.
    numbers: dict[str, int] = defaultdict(count().__next__)
    users, lengths, articles = [], [], array("i")
    for member in source.required(found, "behaviors.tsv"):
        for row in matched_lines(member, "utf-8", BEHAVIOR, expected):
            if own := row[2].split() + IMPRESSIONS[setting].findall(row[3]):
                users.append(row[1])
                lengths.append(len(own))
                articles.extend(map(numbers.__getitem__, own))
    if users:
        by_row, by_number = (encode(pa.chunked_array([list(ids)])) for ids in (users, numbers))
        pairs = Pairs(
            Coded(np.repeat(by_row.codes, lengths), by_row.ids),
            Coded(by_number.codes[np.asarray(articles)], by_number.ids),
        )
        yield from pair_tables(pairs.distinct())


def items(source: Source) -> pa.Table | None:
    news = {
        row[1]: row
        for member in members(source.files, r"news\.tsv", everywhere=True)
        for row in matched_lines(member, "utf-8", NEWS, "8 tab-separated fields")
    }
    if not news:
        return None
    labels = [[row[2], f"{row[2]}/{row[3]}"] for row in news.values()]
    return items_table(list(news), [row[4] for row in news.values()], labels)
