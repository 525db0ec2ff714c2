"""CiteULike-a (Wang, Chen and Li 2013): line n lists the articles of user n."""

from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.items import items_table
from spade_eval.datasets.archives import Member, single
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.lines import malformed, numbered_lines
from spade_eval.runtime.errors import InputError

TAGS_IN_TITLE = 3


def _counted_lists(member: Member) -> Iterator[list[str]]:
    for number, line in numbered_lines(member, "utf-8"):
        if fields := line.split():
            if not "".join(fields).isdecimal() or int(fields[0]) != len(fields) - 1:
                raise malformed(member, number, line, "a count and that many ids")
            yield fields[1:]


def interactions(source: Source) -> Iterator[pa.Table]:
    for member in source.required(single(source.files, "users.dat"), "users.dat"):
        libraries = list(_counted_lists(member))
        users = [user for user, library in enumerate(libraries) for _ in library]
        yield pa.table({"user": users, "item": [item for library in libraries for item in library]})


def items(source: Source) -> pa.Table | None:
    tags = [ids for m in single(source.files, "item-tag.dat") for ids in _counted_lists(m)]
    names = [
        name for m in single(source.files, "tags.dat") for _, name in numbered_lines(m, "utf-8")
    ]
    if not tags:
        return None
    if names:
        try:
            tags = [[names[int(tag)] for tag in ids] for ids in tags]
        except IndexError:
            raise InputError(
                f"item-tag.dat uses more tags than the {len(names):,} in tags.dat. "
                "Replace both with the originals"
            ) from None
    titles = [
        f"Article {item}" + (f" ({', '.join(own[:TAGS_IN_TITLE])})" if own and names else "")
        for item, own in enumerate(tags)
    ]
    return items_table([str(item) for item in range(len(tags))], titles, tags)
