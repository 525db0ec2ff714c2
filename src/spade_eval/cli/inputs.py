"""The flags that name users' files and say how to read them, for score and explain."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from spade_eval.errors import InputError
from spade_eval.inputs.columns import NAMES, Layout

ROLES = [role for role in NAMES if role != "time"]


def add_input_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("inputs (CSV, TSV or Parquet, gzipped or not)").add_argument
    add("--train", required=True, metavar="FILE", help="user and item")
    add(
        "--history",
        metavar="FILE",
        help="what test users show the model (default: their train rows)",
    )
    add("--test", required=True, metavar="FILE", help="the held-out user and item pairs")
    add(
        "--recs",
        required=True,
        action="extend",
        nargs="+",
        metavar="NAME=FILE",
        help="user, item, and rank or score; may be repeated",
    )
    add("--features", metavar="FILE", help="item and labels, or item and an embedding")
    add("--titles", metavar="FILE", help="item and title")
    add(
        "--threshold",
        type=float,
        metavar="RATING",
        help="the lowest rating that counts, if the split has ratings (default: any above 0)",
    )

    add = parser.add_argument_group(
        "file layout, where the usual names do not hold; a column may be `none`"
    ).add_argument
    for role in ROLES:
        add(f"--{role}-column", metavar="NAME")
    add(
        "--no-header",
        action="store_true",
        help="user, then item; name other columns by number, from 1",
    )
    add("--encoding", default="utf-8", help="default: %(default)s")
    add("--label-separator", metavar="TEXT", help="between labels in one cell (default: |)")


def given_inputs(arguments: Namespace) -> dict[str, Any]:
    """Keyword arguments for `evaluate` and for `load`."""
    columns = {role: name for role in ROLES if (name := getattr(arguments, f"{role}_column"))}
    layout = Layout(
        columns,
        not arguments.no_header,
        arguments.encoding,
        label_separator=arguments.label_separator,
    )
    files = {n: getattr(arguments, n) for n in ("train", "history", "test", "features", "titles")}
    return files | {
        "recs": _named(arguments.recs),
        "layout": layout,
        "threshold": arguments.threshold,
    }


def _named(entries: list[str]) -> dict[str, str]:
    recs: dict[str, str] = {}
    for entry in entries:
        # Names and paths may both hold "=": take the first reading that names a file.
        readings = [
            (entry[:at], entry[at + 1 :]) for at, char in enumerate(entry) if char == "=" and at
        ]
        readings.append((Path(entry).name.split(".")[0], entry))
        name, path = next((r for r in readings if Path(r[1]).expanduser().is_file()), readings[0])
        if name in recs:
            raise InputError(
                f"two lists are named {name!r}; give each a name, as in --recs NAME=FILE"
            )
        recs[name] = path
    return recs
