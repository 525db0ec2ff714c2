"""The commands score and metrics."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from spade_eval.analysis.summary import exit_status
from spade_eval.api.evaluator import evaluate
from spade_eval.api.options import GateOptions, MethodOptions, ScoreOptions
from spade_eval.api.result import SCORE_FILES
from spade_eval.cli.inputs import given_inputs
from spade_eval.core.settings import Settings
from spade_eval.inputs.files import paths_among
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import METRICS
from spade_eval.records.folder import refuse_foreign
from spade_eval.report.document import Table, cells
from spade_eval.report.markup import paragraph, plain_text
from spade_eval.report.terminal import results_text, verdicts_text
from spade_eval.runtime.errors import InputError


def given_options(arguments: Namespace, *kinds: type[Settings]) -> dict[str, Any]:
    """Those that were set, as keyword arguments."""

    def among(*kinds: Any) -> dict[str, Any]:
        names = (own.name for kind in kinds for own in fields(kind))
        return {n: value for n in names if (value := getattr(arguments, n, None)) is not None}

    return among(*kinds) | ({"spade": spade} if (spade := among(SpadeOptions)) else {})


def checked_out(arguments: Namespace, given: dict[str, Any], names: Sequence[str]) -> Path:
    out = Path(arguments.out).expanduser()
    read = paths_among(*vars(arguments).values(), *given.values(), *given["recs"].values())
    refuse_foreign(out, names, read)
    return out


def score(arguments: Namespace) -> int:
    given = given_inputs(arguments)
    out = checked_out(arguments, given, SCORE_FILES)
    given |= given_options(arguments, ScoreOptions, GateOptions, MethodOptions)
    given["methods"] = dict(entry.partition("=")[::2] for entry in arguments.method)
    if len(given["methods"]) < len(arguments.method) or "" in given["methods"].values():
        raise InputError(
            "give each method once, with all its lists, as in --method sog=sog_1,sog_2"
        )
    tolerance = dict(entry.partition("=")[::2] for entry in arguments.tolerances or ())
    result = evaluate(
        **given, primitive=arguments.primitive, reference=arguments.reference, tolerance=tolerance
    )
    if not arguments.json:
        # Before the figures, which take a while.
        print(results_text(result.summary, arguments.verbose), end="\n\n", flush=True)
    wrote = f"Wrote {result.save(out)}, metrics.csv and more."
    if arguments.json:
        print(result.to_json())
        warnings = (paragraph(f"Warning: {text}") for text in result.warnings)
        print(*warnings, wrote, sep="\n", file=sys.stderr)
    else:
        wrote += " --verbose prints all metrics and notes." * (not arguments.verbose)
        print(f"{wrote}\n\n{verdicts_text([result.summary])}".rstrip())
    return exit_status([result.summary])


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
