"""Lists that name items by their titles, as a language model answers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from spade_eval.inputs.table import UserTable
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message

YEAR = r"\s*\((\d{4})\)\s*$"
ARTICLE_LAST = r"^(.+), (the|an?|l[ae]s?|l'|el|los|il|der|die|das)$"


def _plain(title: str) -> str:
    """Without case, accents, spaces and punctuation, and with `Matrix, The` as `The Matrix`."""
    text = unicodedata.normalize("NFKD", title).casefold().strip().replace("&", "and")
    text = re.sub(ARTICLE_LAST, r"\2 \1", text)
    return re.sub(r"[\u0300-\u036f\s\-\u2010-\u2027_.,:;!?'\"`()\[\]/*]+", "", text)


def _without_year(title: str) -> tuple[str, str | None]:
    found = re.search(YEAR, title)
    return (title[: found.start()], found[1]) if found else (title, None)


def _keys(title: str) -> Iterator[tuple[int, str]]:
    """What an item is found by, surest first. MovieLens adds other titles in brackets."""
    name = _without_year(title)[0]
    yield 0, title.strip()
    yield 1, _plain(name)
    yield 2, _plain(name.partition(" (")[0])


def by_title(table: UserTable, items: pa.Table | None) -> UserTable:
    """The listed titles as ids. One that names no item, or several, stays outside the catalogue."""
    if items is None or "title" not in items.column_names:
        raise InputError(
            f"{table.name} holds titles, so the items' titles are needed. Give them with --titles "
            "(`titles` in a config or in Python)"
        )
    index = defaultdict(list)
    for item, title in zip(items["item"].to_pylist(), items["title"].to_pylist(), strict=True):
        for key in _keys(title) if title else ():
            index[key].append((item, _without_year(title)[1]))

    def matches(title: str) -> set[str]:
        name, year = _without_year(title)
        for key in ((0, title.strip()), (1, _plain(name)), (2, _plain(name))):
            found = {item for item, own in index.get(key, ()) if year in (None, own) or not own}
            if found and key[1]:
                return found
        return set()

    listed = table.coded("item")
    titles = listed.ids.to_pylist()
    found = [matches(title) for title in titles]
    counts, notes = np.array([len(own) for own in found]), []
    if not counts.any():
        raise InputError(
            f"{table.name}: none of its titles is an item's. It has {examples(titles)}; the items "
            f"have {examples(filter(None, items['title'].to_pylist()))}"
        )
    for missed, note in (
        (counts == 0, Message("unknown-titles", "{} of no item")),
        (counts > 1, Message("ambiguous-titles", "{} of several items")),
    ):
        if some := listed.ids.filter(missed)[:3].to_pylist():
            own = note.counting(int(missed[listed.codes].sum()), "listed title")
            text = f"{own}, counted as misses, such as {examples(some)}"
            notes.append(own.reworded(text, examples=some))
    # The prefix keeps the film 300 apart from the item 300.
    ids = [
        own.pop() if len(own) == 1 else f"title: {t}" for t, own in zip(titles, found, strict=True)
    ]
    column = pa.chunked_array([pa.array(ids, pa.string()).take(listed.codes)])
    columns = table.columns | {"item": column}
    return replace(
        table, columns=columns, notes=table.notes + notes, is_text=False, by_title=True, _coded={}
    )
