"""What a pipeline takes from a run: JSON for its scripts, and Markdown for a pull request."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from spade_eval.analysis.summary import PASS, Summary, worst_verdict
from spade_eval.report.backtest import window_findings
from spade_eval.report.document import Cell, Table
from spade_eval.report.exposure import exposure_findings, exposure_table, item_tables
from spade_eval.report.findings import findings, messages_of
from spade_eval.report.gate import changes_table
from spade_eval.report.markup import markdown, markdown_text, without_references
from spade_eval.report.tables import short_table
from spade_eval.report.verdicts import group_findings, verdict_count, verdicts
from spade_eval.runtime.messages import Message, as_records
from spade_eval.runtime.version import VERSION


def _head(summaries: Sequence[Summary], messages: list[dict[str, Any]]) -> dict[str, Any]:
    """The keys that are the same for one data set and for a whole run."""
    return {
        "version": VERSION,
        "verdict": worst_verdict(summaries),
        "codes": list(dict.fromkeys(one["code"] for one in messages)),
        "inputs": {path: own for one in summaries for path, own in one.about.inputs.items()},
    }


def _records(frame: pd.DataFrame) -> Any:
    return json.loads(frame.to_json(orient="records", double_precision=15))


def _results(summary: Summary) -> dict[str, Any]:
    messages, metrics = messages_of(summary), summary.comparison.metrics
    texts = {
        f"{kind}s": [one["text"] for one in messages if one["kind"] == kind]
        for kind in ("warning", "finding", "note")
    }
    gate = summary.gate and {
        "passed": summary.gate.verdict == PASS,
        "verdict": summary.gate.verdict,
        "candidates": {name: asdict(own) for name, own in summary.gate.decisions.items()},
        "tests": _records(summary.gate.tests),
        "groups": _records(summary.gate.groups),
    }
    return {
        **_head([summary], messages),
        "k": summary.k,
        **texts,
        "gate": gate,
        "exposure": _records(summary.exposure),
        "model_lift": _records(summary.model_lift),
        "matched": _records(summary.matched),
        "lift": _records(summary.lift),
        "metrics": _records(metrics[metrics.k == summary.k]),
        "checks": _records(summary.checks.baselines),
        "segments": _records(summary.segments),
        "messages": messages,
        "settings": summary.settings,
    }


def _strict_json(content: dict[str, Any]) -> str:
    """With null for NaN and infinity, which JSON does not have."""
    return json.dumps(json.loads(json.dumps(content), parse_constant=lambda _: None), indent=2)


def results_json(summary: Summary) -> str:
    return _strict_json(_results(summary))


def run_json(
    summaries: Sequence[Summary], warnings: Sequence[Message], found: Sequence[Message]
) -> str:
    """Of a workflow's run, with its own warnings and findings, and each data set's results."""
    datasets = {summary.name: _results(summary) for summary in summaries}
    own = as_records(warning=warnings, finding=found)
    every = own + [one for results in datasets.values() for one in results["messages"]]
    return _strict_json(_head(summaries, every) | {"messages": own, "datasets": datasets})


def _bullets(label: str, texts: Sequence[str]) -> list[str]:
    # With our word first, a user's name cannot start a list, a heading or a bot's command.
    return [f"- **{label}.** {markdown_text(text)}" for text in texts]


def _short(table: Table) -> str:
    """Without notes, and with each interval beside its value."""

    def joined(cell: Cell) -> Cell:
        return replace(cell, text=f"{cell.text} ({cell.detail})") if cell.detail else cell

    rows = [list(map(joined, row)) for row in table.rows]
    return markdown([replace(table, rows=rows, notes=[])]).rstrip()


def summary_markdown(summaries: Sequence[Summary], warnings: Sequence[str] = ()) -> str:
    """The verdict and the warnings, with the gate's tables or, without a gate, the main one."""
    verdict = worst_verdict(summaries)
    parts = [f"## SPADE gate: {verdict}" if verdict else "## SPADE report"]
    parts += _bullets("Warning", warnings)
    for summary in summaries:
        parts += [f"### {markdown_text(summary.label)}"] * (len(summaries) > 1)
        lines = []
        parts += verdict_count(verdicts(summary))
        for one in verdicts(summary):
            lines += _bullets(one.values["verdict"].capitalize(), [one])
        lines += _bullets("Warning", summary.warnings)
        if gate := summary.gate:
            for found in (exposure_findings, window_findings, group_findings):
                lines += _bullets("Finding", found(summary))
            blocks = [_short(changes_table(summary, gate)), _short(exposure_table(summary))]
            if items := list(map(_short, item_tables(summary))):
                opening = "<details><summary>The items that gain and lose most</summary>"
                blocks += [opening, *items, "</details>"]
        else:
            lines += _bullets("Finding", findings(summary))
            blocks = [_short(short_table(summary))]
        parts += ["\n".join(lines), *blocks]
    parts.append(f"Made by spade-eval {VERSION}. The details are in report.html.")
    return without_references("\n\n".join(parts)) + "\n"
