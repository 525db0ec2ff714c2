"""The commands score, explain and metrics."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from spade_eval.analysis.explain import explain_user
from spade_eval.analysis.plane import RANK_PREFIX, Plane
from spade_eval.atomic import replacing_files_in, write_text
from spade_eval.cli.main import ROLES
from spade_eval.errors import InputError, counted
from spade_eval.evaluation import evaluate
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.loading import load, paths_among
from spade_eval.inputs.reader import Inputs
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import METRICS
from spade_eval.parallel import limit_threads
from spade_eval.report.document import Section, Table, cells, number
from spade_eval.report.html import page
from spade_eval.report.markup import plain_text, write_csv
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.tables import plane_rows, plane_table

OUTPUT_NAMES = ("metrics", "tests", "notes", "breakdown", "top_hits", "per_user", "explain")


def _layout(arguments: Namespace) -> Layout:
    columns = {role: name for role in ROLES if (name := getattr(arguments, f"{role}_column"))}
    return Layout(
        columns,
        not arguments.no_header,
        arguments.encoding,
        label_separator=arguments.label_separator,
    )


def _options(arguments: Namespace) -> SpadeOptions:
    given = {field.name: getattr(arguments, field.name) for field in fields(SpadeOptions)}
    return SpadeOptions(**{name: value for name, value in given.items() if value is not None})


def _recs(arguments: Namespace) -> dict[str, str]:
    recs: dict[str, str] = {}
    for entry in arguments.recs:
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


def _checked_out(arguments: Namespace, recs: dict[str, str]) -> Path:
    out = Path(arguments.out).expanduser()
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file; give a folder")
    given = arguments.train, arguments.history, arguments.test, arguments.features, arguments.titles
    for path in paths_among(*given, *recs.values()):
        if path.resolve().parent == out.resolve() and path.stem in OUTPUT_NAMES:
            raise InputError(f"the results would overwrite {path}; choose another --out")
    return out


def score(arguments: Namespace) -> None:
    recs = _recs(arguments)
    out = _checked_out(arguments, recs)
    shared = ("train", "history", "test", "k", "table_k", "metrics", "features", "titles")
    result = evaluate(
        **{
            name: getattr(arguments, name)
            for name in (*shared, "primitive", "shared_scale", "threads")
        },
        recs=recs,
        spade=_options(arguments),
        layout=_layout(arguments),
    )
    report = result.save(out)
    print(f"{result}\n\nWrote {report}, metrics.csv, per_user.parquet and more.")


def _user_scores(plane: Plane, names: list[str], options: SpadeOptions, k: int) -> Iterator[str]:
    held_out = plane.points[plane.points.held_out]
    for name in names:
        distances = held_out.distance[held_out[RANK_PREFIX + name].notna()]
        value = number(distances.agg(options.aggregate) if len(distances) else 0)
        yield f"{name}: {counted(len(distances), 'hit')} in the top {k}, SPADE {value}."


def explain(arguments: Namespace) -> None:
    recs, options, inputs = _recs(arguments), _options(arguments), Inputs(_layout(arguments))
    out = _checked_out(arguments, recs)
    with limit_threads(arguments.threads):
        split_files = arguments.train, arguments.history, arguments.test
        loaded = load(inputs, *split_files, recs, arguments.k, arguments.features, arguments.titles)
        inputs.check()
        plane = explain_user(loaded.split, arguments.user, loaded.lists, options, loaded.items)
    table = plane_table(plane)
    repairs = (f"{name}: {note}" for name, lists in loaded.lists.items() for note in lists.notes)
    table.notes.extend(_user_scores(plane, list(recs), options, arguments.k))
    table.notes.append(f"SPADE options: {options}.")
    table.notes.extend(f"Note: {note}." for note in (*loaded.notes, *repairs))
    with replacing_files_in(out) as stage:
        picture = draw_plane(stage / "plane", plane, f"Top {arguments.k}")
        write_csv(stage / "explain.csv", plane_rows(plane).rename(columns={"marked": "hit"}))
        write_text(
            stage / "explain.html",
            page(f"User {plane.user}", [Section("The plane", [picture, table])]),
        )
    print(f"{plain_text(table)}\n\nWrote {out / 'explain.html'}, explain.csv and plane.png.")


def list_metrics(_: Namespace) -> None:
    rows = [
        cells(m.name, m.range, "higher" if m.higher_is_better else "lower", m.summary)
        for m in METRICS.values()
    ]
    print(
        plain_text(
            Table(
                "Formulas and sources are in docs/metrics.md.",
                ["Metric", "Range", "Better", "Meaning"],
                rows,
            )
        )
    )
