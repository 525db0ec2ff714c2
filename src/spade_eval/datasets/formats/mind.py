"""MIND-small (Wu et al. 2020), train and dev: each user's history and clicked impressions."""

import re
from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.items import items_table
from spade_eval.datasets.archives import members
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.lines import matched_lines

BEHAVIOR = r"[^\t]*\t([^\t]+)\t[^\t]*\t([^\t]*)\t((?:[^\s-]++-[01] *+)*+)"
NEWS = r"([^\t]+)\t([^\t]*)\t([^\t]*)\t([^\t]*)(?:\t[^\t]*){4}"
CLICKED = re.compile(r"([^\s-]++)-1")


def interactions(source: Source) -> Iterator[pa.Table]:
    expected = "5 tab-separated fields that end with impressions such as N1-0 N2-1"
    found = members(source.files, r"behaviors\.tsv", everywhere=True)
    for member in source.required(found, "behaviors.tsv"):
        read: dict[str, set[str]] = {}
        for row in matched_lines(member, "utf-8", BEHAVIOR, expected):
            read.setdefault(row[1], set()).update(row[2].split(), CLICKED.findall(row[3]))
        users = [user for user, news in read.items() for _ in news]
        yield pa.table({"user": users, "item": [n for news in read.values() for n in sorted(news)]})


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
