"""The flags that name users' files and say how to read them, for each command."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from spade_eval.core.settings import TRUTH, declared, flag, values
from spade_eval.inputs.columns import NAMES, Layout
from spade_eval.inputs.files import File
from spade_eval.runtime.errors import InputError, unknown_name

# Each role has a flag of its own.
ROLES = list(NAMES)
LOG_ROLES = [role for role in ROLES if role not in ("rank", "score", "algorithm", "group")]
FILE_SETTINGS = {key: own.metadata for key, own in declared(File).items() if key != "columns"}
SHARED_SETTINGS = [key for key in declared(Layout) if key in FILE_SETTINGS]
FILE_FLAGS = ("train", "history", "test", "exclude", "catalogue", "features", "titles", "groups")


def add_input_flags(parser: ArgumentParser, needs_test: bool = True) -> None:
    add = parser.add_argument_group("inputs (CSV, Parquet, JSON, xlsx, TREC and more)").add_argument
    add("--train", required=True, metavar="FILE", help="user and item")
    add(
        "--history",
        metavar="FILE",
        help="what test users show the model (default: their train rows)",
    )
    add("--test", required=needs_test, metavar="FILE", help="the held-out user and item pairs")
    add(
        "--recs",
        required=True,
        action="extend",
        nargs="+",
        metavar="NAME=FILE",
        help="user, item, and rank or score; may be repeated",
    )
    add(
        "--exclude",
        metavar="FILE",
        help="what must not be recommended, such as validation items: user and item, or item "
        "alone for every user",
    )
    add("--catalogue", metavar="FILE", help="all items that could be recommended, new ones too")
    add("--features", metavar="FILE", help="item and labels, or item and an embedding")
    add("--titles", metavar="FILE", help="item and title")
    _add_layout_flags(parser, ROLES)


def _add_layout_flags(parser: ArgumentParser, roles: list[str]) -> None:
    add = parser.add_argument_group(
        "file layout, where the usual names do not hold; a column may be `none`"
    ).add_argument
    for role in roles:
        add(f"--{role}-column", metavar="NAME")
    add(
        "--no-header",
        dest="header",
        action="store_false",
        help="user, then item; name other columns by number, from 1",
    )
    for key in SHARED_SETTINGS:
        if key != "header":
            about = FILE_SETTINGS[key]
            several: dict[str, Any] = {"action": "extend", "type": lambda own: own.split(",")}
            options = several if about["check"] is values else {}
            meaning = about["meaning"].replace("%", "%%")
            add(f"--{key.replace('_', '-')}", metavar="TEXT", help=meaning, **options)
    own = (f"{k} ({v['meaning']})" for k, v in FILE_SETTINGS.items() if k not in SHARED_SETTINGS)
    add(
        "--read",
        action="append",
        nargs="+",
        default=[],
        metavar=("FILE", "KEY=VALUE"),
        help="settings for one file, which is named by its flag (titles), its name in --recs or "
        "its path, as in --read titles item=id encoding=latin-1. A key is a column's role, or "
        f"{', '.join([*SHARED_SETTINGS, *own])}",
    )


def add_log_flags(parser: ArgumentParser) -> None:
    """For `run`, in place of a config."""
    parser.add_argument("--data", metavar="FILE", help="a log of users and items")
    parser.add_argument("--threshold", type=float, help="its lowest rating that counts")
    parser.add_argument("--features", metavar="FILE", help="its items' labels or embedding")
    about = "split by time at this date; several make a backtest"
    parser.add_argument("--cutoff", action="append", metavar="DATE,DATE", help=about)
    parser.add_argument("--repeats", action="store_true", help="by time, test on repeats too")
    parser.add_argument("--horizon", metavar="7d", help="how long after a cutoff the test lasts")
    _add_layout_flags(parser, LOG_ROLES)


def given_log(arguments: Namespace) -> dict[str, Any]:
    """The flags of `run`, as the keys of a data set in a config."""
    files = {"data": arguments.data, "features": arguments.features}
    _attach_settings(files, {}, arguments.read)
    given = {"path": files["data"], "threshold": arguments.threshold, "features": files["features"]}
    if arguments.cutoff or arguments.horizon or arguments.repeats:
        cutoffs = arguments.cutoff and ",".join(arguments.cutoff)
        given |= {"split": "time", "cutoff": cutoffs, "horizon": arguments.horizon}
        given["repeats"] = arguments.repeats or None
    settings = {
        key: {"path": own.source, **_changed(own, File(own.source))} if type(own) is File else own
        for key, own in given.items()
        if own is not None
    }
    return settings | _changed(_layout(arguments, LOG_ROLES), Layout(header=True))


def _changed(own: Layout | File, default: Layout | File) -> dict[str, Any]:
    settings = {key: getattr(own, key) for key in declared(type(own))}
    return {key: value for key, value in settings.items() if value != getattr(default, key)}


def _layout(arguments: Namespace, roles: list[str]) -> Layout:
    columns = {role: name for role in roles if (name := getattr(arguments, f"{role}_column"))}
    return Layout(columns, **{key: getattr(arguments, key) for key in SHARED_SETTINGS})


def given_inputs(arguments: Namespace) -> dict[str, Any]:
    """Keyword arguments for `evaluate` and for `load`."""
    layout = _layout(arguments, ROLES)
    files = {name: getattr(arguments, name, None) for name in FILE_FLAGS}
    recs: dict[str, Any] = _named(arguments.recs)
    _attach_settings(files, recs, arguments.read)
    return files | {"recs": recs, "layout": layout}


def _attach_settings(files: dict[str, Any], recs: dict[str, Any], reads: list[list[str]]) -> None:
    """Replace each path that --read names by a File."""
    words: dict[tuple[str, str], list[str]] = {}
    groups = {"files": files, "recs": recs}
    paths = {(g, name): path for g in groups for name, path in groups[g].items() if path}
    for target, *own in reads:
        # A file's bare name comes last, as train/data.csv and test/data.csv share theirs.
        found = (
            [key for key in paths if target == key[1] or target == key[0] == "recs"]
            or [key for key, path in paths.items() if _is_within(target, path)]
            or [key for key, path in paths.items() if target == Path(path).name]
        )
        if not found:
            known = {*paths.values(), *(name for _, name in paths)}
            raise unknown_name("file after --read", target, known)
        for key in found:
            words.setdefault(key, []).extend(own)
    for (group, name), own in words.items():
        groups[group][name] = _file(paths[group, name], own)


def _is_within(target: str, path: str) -> bool:
    """An error about a folder may name one of its parts."""
    return Path(target).expanduser().resolve().is_relative_to(Path(path).expanduser().resolve())


def _file(path: str, words: list[str]) -> File:
    settings: dict[str, Any] = {"columns": {}}
    for word in words:
        key, has_value, value = word.partition("=")
        key = key.lower().replace("-", "_").removesuffix("_column")
        if key not in (valid := {*FILE_SETTINGS, *ROLES}):
            raise unknown_name("setting after --read", key, valid)
        if not has_value:
            raise InputError(f"--read takes settings as KEY=VALUE, and {word!r} has no value")
        if key in ROLES:
            settings["columns"][key] = value
        elif key == "ignore_columns":
            settings[key] = [*settings.get(key, ()), *value.split(",")]
        else:
            is_flag = FILE_SETTINGS[key]["check"] is flag
            settings[key] = TRUTH.get(value.lower(), value) if is_flag else value
    return File(path, **settings)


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
