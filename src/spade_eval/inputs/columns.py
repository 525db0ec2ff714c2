"""Which column of a user's table plays which role."""

import codecs
import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from difflib import get_close_matches
from typing import Any, TypeAlias

from spade_eval.core.settings import ABSENT, Settings, declared, flag, setting, values
from spade_eval.runtime.errors import InputError, examples, unknown_name

# Per role, groups of names. A group counts only when no name of an earlier one is there.
NAMES = {
    "user": ("user userid uid", "users customerid customer visitorid", "qid queryid"),
    "item": (
        "item itemid iid movieid",
        "items movie productid product articleid newsid trackid bookid",
        "itemids recommendations recs sku asin docid",
    ),
    "rank": ("rank", "ranks position"),
    "score": ("score", "scores prediction pred"),
    "algorithm": ("algorithm algo", "model", "algorithmname modelname recommender method"),
    "rating": ("rating", "ratings stars", "score"),
    "relevance": ("relevance label clicked", "rel relevant click isclick isclicked liked target"),
    "time": ("timestamp", "time datetime date"),
    "title": ("title", "name movietitle"),
    "labels": ("labels label genres genre tags tag categories category", "class feature features"),
    "embedding": (),
    "sequence": (
        "itemidlist itemlist itemseq itemsequence history histitemid historyitems clickhistory",
    ),
    "group": ("group", "groups segment cohort"),
}
ROW_NUMBERS = ("", "unnamed0", "index", "level0", "indexlevel0")  # as pandas names them
WITHOUT_TIMES = (
    "Leave-last-out needs no times if each user's rows are oldest first, and `ordered: true` "
    "stands beside the file's `path`"
)
IGNORED = "ignored"
_DATE_WORD = r"(?i:(^|[\W_])(date|day)([\W_]|$))|[a-z]Date"


Columns: TypeAlias = Mapping[str, str | int | Sequence[str | int] | None]


def _columns(key: str, value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise InputError(f"`{key}` must map roles to columns, as in {{'user': 'customer'}}")
    for role in value:
        if role not in NAMES:
            raise unknown_name("column role", str(role), NAMES)
    return {role: _as_name(name) for role, name in value.items()}


def _as_name(name: object) -> str:
    if isinstance(name, list | tuple | range):
        return ",".join(map(str, name))
    return ABSENT if name is None else str(name)


def _encoding(key: str, value: Any) -> str:
    try:
        codecs.lookup(value)
    except TypeError:
        raise InputError(f"`{key}` must be text, not {value!r}") from None
    except LookupError:
        raise InputError(f"unknown encoding {value!r}; usual ones are cp1252 and utf-16") from None
    return str(value)


COLUMNS = {"meaning": "the column that plays each role", "check": _columns, "type": Columns}


@dataclass(frozen=True, eq=False)
class Layout(Settings):
    """How to read a user's files, where the usual conventions do not hold. See docs/files.md.

    `columns` maps a role to a column's name or, in a file without a header, its number from 1.
    "none" says that no column has the role.

    >>> Layout({"user": "who", "score": 3}).columns
    {'user': 'who', 'score': '3'}
    """

    columns: Mapping[str, Any] = field(default_factory=dict, metadata=COLUMNS)
    _: KW_ONLY
    header: bool | None = setting("false if the files have no header", flag)
    encoding: str | None = setting("such as cp1252 (default: utf-8)", _encoding)
    time_format: str | None = setting("how times are written, such as %d/%m/%Y")
    label_separator: str | None = setting("between labels in one cell (default: |)")
    positive: Sequence[str] | None = setting(
        "the values of the relevance column that count, as in purchase,cart", values
    )
    padding: Sequence[str] | None = setting(
        "the item id that fills up short lists, or none", values
    )
    ignore_columns: Sequence[str] | None = setting(
        "columns that play no role and raise no question, as in is_mobile,is_gift", values
    )

    def chosen(self, roles: Collection[str]) -> dict[str, str]:
        """The names given for these roles. An ignored column is set aside as a role of its own."""
        ignored = {f"{IGNORED} {name}": name for name in self.ignore_columns or ()}
        return {role: name for role, name in self.columns.items() if role in roles} | ignored


def is_ignored(title: str, chosen: Mapping[str, str]) -> bool:
    names = (name for role, name in chosen.items() if role.startswith(IGNORED))
    return simplified(title) in map(simplified, names)


def as_layout(given: Layout | Mapping[str, Any] | None) -> Layout:
    """The layout that a caller gave as such, as a dict of its fields, or not at all."""
    if given is None or isinstance(given, Layout):
        return given or Layout()
    if not isinstance(given, Mapping):
        raise InputError(f"layout must be a Layout or a dict, not a {type(given).__name__}")
    valid = declared(Layout)
    for key in given:
        if key in NAMES:
            raise InputError(f"name columns under `columns`, as in {{'columns': {{{key!r}: ...}}}}")
        if key not in valid:
            raise unknown_name("layout key", str(key), valid)
    return Layout(**given)


def is_several(role: str, name: str) -> bool:
    """Whether a chosen name stands for several columns of labels."""
    return role == "labels" and "," in name


def simplified(name: str) -> str:
    """`User ID`, `userId` and RecBole's `user_id:token` are all `userid`."""
    return re.sub(r"[\W_]+", "", re.sub(r":(token|float)(_seq)?\s*$", "", name.casefold()))


def matching(header: Sequence[str], role: str, chosen: Mapping[str, str]) -> list[int]:
    """The columns that fit a role best. A name that the user chose goes before the usual ones."""
    simple = [simplified(name) for name in header]
    tiers = [names.split() for names in NAMES[role]]
    if role in chosen:
        if chosen[role] == ABSENT:
            return []
        if header.count(chosen[role]) == 1:
            return [header.index(chosen[role])]
        tiers.insert(0, [simplified(chosen[role])])
    elsewhere = {simplified(name) for other, name in chosen.items() if other != role}
    for names in tiers:
        if found := [i for i, name in enumerate(simple) if name in set(names) - elsewhere]:
            if role == "time" and role not in chosen and simple[found[0]] == "time":
                # Beside a date, `time` may be the time of day.
                dates = (i for i, name in enumerate(header) if re.search(_DATE_WORD, name))
                return sorted({*found, *(i for i in dates if simple[i] not in elsewhere)})
            return found
    return []


def by_name(
    name: str,
    header: Sequence[str],
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str],
) -> dict[str, int]:
    roles = {}
    for role in (*required, *optional):
        found = matching(header, role, chosen)
        if len(found) == 1:
            roles[role] = found[0]
        elif found:
            rivals = " and ".join(repr(header[i]) for i in found)
            problem = f"{name}: {rivals} could each be the {role} column. Name it"
            raise set_it(problem, name, role, "NAME")
        elif role in required:
            raise name_it(f"{name}: no {role} column among {examples(header, 12)}", role)
    _refuse_slips(name, header, roles.values(), chosen)
    return roles


def _refuse_slips(
    name: str, header: Sequence[str], taken: Collection[int], chosen: Mapping[str, str]
) -> None:
    """A chosen name may be meant for another file, unless it looks meant for this one."""
    simple = [simplified(own) for own in header]
    has_spare = any(i not in taken and own not in ROW_NUMBERS for i, own in enumerate(simple))
    for role, column in chosen.items():
        wanted = simplified(column)
        if role.startswith(IGNORED):
            continue
        if wanted in (*simple, ABSENT, *" ".join(NAMES[role]).split()) or column.isdecimal():
            continue
        if get_close_matches(wanted, simple, cutoff=0.85) or (
            has_spare and role in ("rank", "score", "algorithm")
        ):
            raise InputError(f"{name}: {unknown_name(f'{role} column', column, header)}")


def by_position(
    name: str,
    width: int,
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str],
) -> dict[str, int]:
    """Required roles take the first columns in order; any role can be given a number."""
    roles = {role: position for position, role in enumerate(required)}
    for role in (*required, *optional):
        number = chosen.get(role, "")
        if number.isdecimal() and int(number) > 0 and (role in required or int(number) <= width):
            roles[role] = int(number) - 1
    for role, position in roles.items():
        if position >= width:
            problem = f"{name} has {width} columns, so column {position + 1} is no {role}"
            raise InputError(f"{problem}. {WITHOUT_TIMES}" if role == "time" else problem)
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{name}: one column has two roles. Give each of {list(roles)} a number")
    return roles


def name_it(problem: str, role: str, column: str = "NAME", verb: str = "Name it") -> InputError:
    """An error whose remedy is to say which column plays a role."""
    key = f"`columns: {{{role}: {f'[{column}]' if ',' in column else column}}}`"
    flag = f"--{role}-column {shlex.quote(column)}"
    remedy = f"{problem}. {verb} with {flag}, or with {key} in a config or a Layout"
    return InputError(f"{remedy}. {WITHOUT_TIMES}" if role == "time" else remedy)


def set_it(problem: str, path: object, key: str, value: str, **more: str) -> InputError:
    """An error whose remedy is a setting for one file, or for an object that `path` describes."""
    settings = {key: value} | more
    if not os.path.lexists(str(path)):
        own = (
            f"columns={ {k: v} }" if k in NAMES else f"{k}={v == 'true' or v!r}"
            for k, v in settings.items()
        )
        return InputError(f"{problem} by wrapping it in a spade_eval.File with `{', '.join(own)}`")
    words = shlex.join(["--read", str(path), *(f"{k}={v}" for k, v in settings.items())])
    in_yaml = {k: v if re.fullmatch(r"[\w-]+", v) else repr(v) for k, v in settings.items()}
    own = (f"`columns: {{{k}: {v}}}`" if k in NAMES else f"`{k}: {v}`" for k, v in in_yaml.items())
    return InputError(
        f"{problem} with `{words}`, or with {' and '.join(own)} beside its `path` in a config, or "
        "in a spade_eval.File"
    )
