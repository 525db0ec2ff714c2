"""Which column of a user's table plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from spade_eval.errors import InputError, examples, unknown_name

# Per role, the usual names and then those that count only when no usual name is there.
NAMES = {
    "user": ("user userid uid", "users customerid customer visitorid"),
    "item": (
        "item itemid iid movieid",
        "items movie productid product articleid newsid trackid bookid",
    ),
    "rank": ("rank", "ranks position"),
    "score": ("score", "scores prediction pred"),
    "rating": ("rating", "ratings stars"),
    "time": ("timestamp time", "datetime date"),
    "title": ("title", "name movietitle"),
    "labels": ("labels label genres genre tags tag categories category", "class feature features"),
}


@dataclass(frozen=True)
class Layout:
    """How to read a user's files, where the usual conventions do not hold.

    `columns` maps a role (user, item, rank, score, rating, time, title, labels) to a column's
    name or, in a file without a header, its number from 1.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    header: bool = True
    encoding: str = "utf-8"
    time_format: str | None = None
    label_separator: str | None = None

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in NAMES:
                raise unknown_name("column role", role, NAMES)


def simplified(name: str) -> str:
    """`User ID`, `userId` and RecBole's `user_id:token` are all `userid`."""
    return re.sub(r"[\W_]+", "", re.sub(r":(token|float)(_seq)?\s*$", "", name.casefold()))


def matching(header: Sequence[str], role: str, layout: Layout) -> list[int]:
    """The columns that fit a role best. A name from the layout goes before the usual ones."""
    simple = [simplified(name) for name in header]
    tiers = [names.split() for names in NAMES[role]]
    if role in layout.columns:
        chosen = str(layout.columns[role])
        if header.count(chosen) == 1:
            return [header.index(chosen)]
        tiers.insert(0, [simplified(chosen)])
    elsewhere = {simplified(str(n)) for other, n in layout.columns.items() if other != role}
    for names in tiers:
        if found := [i for i, name in enumerate(simple) if name in set(names) - elsewhere]:
            return found
    return []


def by_name(
    name: str,
    header: Sequence[str],
    required: Sequence[str],
    optional: Sequence[str],
    layout: Layout,
) -> dict[str, int]:
    roles = {}
    for role in (*required, *optional):
        found = matching(header, role, layout)
        if len(found) == 1:
            roles[role] = found[0]
        elif found:
            rivals = " and ".join(repr(header[i]) for i in found)
            raise InputError(f"{name}: {rivals} could each be the {role} column. {_name_it(role)}")
        elif role in required:
            raise InputError(
                f"{name}: no {role} column among {examples(header, 12)}. {_name_it(role)}"
            )
    return roles


def by_position(
    name: str, width: int, required: Sequence[str], optional: Sequence[str], layout: Layout
) -> dict[str, int]:
    """Required roles take the first columns in order; any role can be given a number."""
    roles = {role: position for position, role in enumerate(required)}
    for role in (*required, *optional):
        number = str(layout.columns.get(role, ""))
        if number.isdecimal() and int(number) > 0 and (role in required or int(number) <= width):
            roles[role] = int(number) - 1
    for role, position in roles.items():
        if position >= width:
            raise InputError(f"{name} has {width} columns, so column {position + 1} is no {role}")
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{name}: one column has two roles. Give each of {list(roles)} a number")
    return roles


def _name_it(role: str) -> str:
    if role in ("rating", "time"):
        return f"Name it in the config, as in `columns: {{{role}: NAME}}`"
    return f"Name it with --{role}-column, or under `columns` in a config or a Layout"
