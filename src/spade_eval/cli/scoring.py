"""The commands score, explain and metrics."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from spade_eval.analysis.explain import explain_user
from spade_eval.analysis.gate import GATED
from spade_eval.analysis.plane import RANK_PREFIX, Plane
from spade_eval.atomic import write_text
from spade_eval.cli.inputs import given_inputs
from spade_eval.errors import InputError, counted
from spade_eval.evaluation import evaluate
from spade_eval.inputs.files import paths_among
from spade_eval.inputs.loading import load
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import METRICS
from spade_eval.outputs.records import refuse_foreign, writing
from spade_eval.parallel import limit_threads
from spade_eval.report.document import Section, Table, cells, number
from spade_eval.report.html import page
from spade_eval.report.markup import paragraph, plain_text, write_csv
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.tables import plane_rows, plane_table
from spade_eval.result import SCORE_FILES

EXPLAIN_FILES = ("explain.html", "explain.csv", "plane.png", "plane.pdf")
PASSED_ON = (
    *("k", "table_k", "metrics", "primitive", "shared_scale", "threads"),
    *("reference", "baselines", "gate", "lift", "checks"),
)
GATE_FAILED = 3


def _options(arguments: Namespace) -> SpadeOptions:
    given = {field.name: getattr(arguments, field.name) for field in fields(SpadeOptions)}
    return SpadeOptions(**{name: value for name, value in given.items() if value is not None})


def _checked_out(arguments: Namespace, given: dict[str, Any], names: Sequence[str]) -> Path:
    out = Path(arguments.out).expanduser()
    read = paths_among(*vars(arguments).values(), *given.values(), *given["recs"].values())
    refuse_foreign(out, names, read)
    return out


def score(arguments: Namespace) -> int:
    given = given_inputs(arguments)
    out = _checked_out(arguments, given, SCORE_FILES)
    shares = {metric: getattr(arguments, f"{metric}_tolerance") for metric in GATED}
    given |= {name: getattr(arguments, name) for name in PASSED_ON}
    given["tolerance"] = {metric: share for metric, share in shares.items() if share is not None}
    if given["tolerance"] and arguments.gate is None:
        raise InputError("a tolerance needs --gate NAME")
    result = evaluate(**given, spade=_options(arguments))
    wrote = f"Wrote {result.save(out)}, metrics.csv, per_user.parquet and more."
    if arguments.json:
        print(result.to_json())
        warnings = (paragraph(f"Warning: {text}") for text in result.warnings)
        print(*warnings, wrote, sep="\n", file=sys.stderr)
    else:
        print(f"{result}\n\n{wrote}")
    return 0 if arguments.gate is None or result.passed else GATE_FAILED


def _user_scores(plane: Plane, names: list[str], options: SpadeOptions, k: int) -> Iterator[str]:
    held_out = plane.points[plane.points.held_out]
    for name in names:
        distances = held_out.distance[held_out[RANK_PREFIX + name].notna()]
        value = number(distances.agg(options.aggregate) if len(distances) else 0)
        yield f"{name}: {counted(len(distances), 'hit')} in the top {k}, SPADE {value}."


def explain(arguments: Namespace) -> None:
    given, options = given_inputs(arguments), _options(arguments)
    out = _checked_out(arguments, given, EXPLAIN_FILES)
    with limit_threads(arguments.threads):
        loaded = load(**given, k=arguments.k)
        plane = explain_user(loaded.split, arguments.user, loaded.lists, options, loaded.items)
    table = plane_table(plane)
    repairs = (f"{name}: {note}" for name, lists in loaded.lists.items() for note in lists.notes)
    table.notes.extend(_user_scores(plane, list(loaded.lists), options, arguments.k))
    table.notes.append(f"SPADE options: {options}.")
    table.notes.extend(f"Note: {note}." for note in (*loaded.notes, *repairs))
    with writing(out, "explain") as stage:
        picture = draw_plane(stage / "plane", plane, f"Top {arguments.k}")
        write_csv(stage / "explain.csv", plane_rows(plane).rename(columns={"marked": "hit"}))
        write_text(
            stage / "explain.html",
            page(f"User {plane.user}", [Section("The plane", [picture, table])]),
        )
    print(f"{plain_text(table)}\n\nWrote {out / 'explain.html'}, explain.csv and plane.png.")


def list_metrics(_: Namespace) -> None:
    rows = [
        cells(
            m.name, m.range, "higher" if m.higher_is_better else "lower", f"{m.summary} {m.source}"
        )
        for m in METRICS.values()
    ]
    print(
        plain_text(
            Table(
                "Formulas are in docs/metrics.md. The fitted and swapped ones come on request.",
                ["Metric", "Range", "Better", "Meaning and source"],
                rows,
            )
        )
    )
