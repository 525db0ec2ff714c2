"""The commands score and metrics."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from spade_eval.analysis.gate import GATED
from spade_eval.cli.inputs import given_inputs
from spade_eval.errors import InputError
from spade_eval.evaluation import evaluate
from spade_eval.inputs.files import paths_among
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import METRICS
from spade_eval.outputs.records import refuse_foreign
from spade_eval.report.document import Table, cells
from spade_eval.report.markup import paragraph, plain_text
from spade_eval.result import SCORE_FILES

PASSED_ON = (
    *("k", "table_k", "metrics", "primitive", "shared_scale", "threads"),
    *("reference", "baselines", "gate", "lift", "checks"),
)
GATE_FAILED = 3


def spade_options(arguments: Namespace) -> SpadeOptions:
    given = {field.name: getattr(arguments, field.name) for field in fields(SpadeOptions)}
    return SpadeOptions(**{name: value for name, value in given.items() if value is not None})


def checked_out(arguments: Namespace, given: dict[str, Any], names: Sequence[str]) -> Path:
    out = Path(arguments.out).expanduser()
    read = paths_among(*vars(arguments).values(), *given.values(), *given["recs"].values())
    refuse_foreign(out, names, read)
    return out


def score(arguments: Namespace) -> int:
    given = given_inputs(arguments)
    out = checked_out(arguments, given, SCORE_FILES)
    shares = {metric: getattr(arguments, f"{metric}_tolerance") for metric in GATED}
    given |= {name: getattr(arguments, name) for name in PASSED_ON}
    given["tolerance"] = {metric: share for metric, share in shares.items() if share is not None}
    if given["tolerance"] and arguments.gate is None:
        raise InputError("a tolerance needs --gate NAME")
    result = evaluate(**given, spade=spade_options(arguments))
    wrote = f"Wrote {result.save(out)}, metrics.csv, per_user.parquet and more."
    if arguments.json:
        print(result.to_json())
        warnings = (paragraph(f"Warning: {text}") for text in result.warnings)
        print(*warnings, wrote, sep="\n", file=sys.stderr)
    else:
        print(f"{result}\n\n{wrote}")
    return 0 if arguments.gate is None or result.passed else GATE_FAILED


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
