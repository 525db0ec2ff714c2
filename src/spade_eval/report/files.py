"""Writing the tables of summaries as CSV, Markdown and LaTeX files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from spade_eval.analysis.summary import Summary
from spade_eval.records.atomic import write_json, write_text
from spade_eval.report.backtest import window_frames
from spade_eval.report.ci import results_json, run_json, summary_markdown
from spade_eval.report.document import Table
from spade_eval.report.findings import messages_of
from spade_eval.report.markup import latex, latex_text, markdown, markdown_text, write_csv
from spade_eval.report.methods_paragraph import methods_paragraph
from spade_eval.report.names import TABLE_FILES, WORKFLOW_TABLE_FILES
from spade_eval.report.tables import full_table, hyperparameter_table, paper_table
from spade_eval.runtime.messages import Message, as_records


def _message_table(messages: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [one | {"values": json.dumps(one["values"], ensure_ascii=False)} for one in messages]
    return pd.DataFrame(rows, columns=["kind", "code", "text", "values"], dtype=str)


def _frames(summary: Summary) -> dict[str, pd.DataFrame]:
    comparison, messages = summary.comparison, messages_of(summary)
    prefixes = {"warning": "Warning: ", "note": ""}
    notes = [prefixes[one["kind"]] + one["text"] for one in messages if one["kind"] in prefixes]
    frames = {
        "metrics": comparison.metrics,
        "tests": comparison.tests,
        "seeds": comparison.seeds,
        "notes": pd.DataFrame({"note": notes}, dtype=str),
        "messages": _message_table(messages),
        "sizes": summary.sizes,
        "breakdown": summary.breakdown,
        "top_hits": summary.top_hits,
        "model_lift": summary.model_lift,
        "model_curves": summary.model_curves,
        "lift": summary.lift,
        "reference_curve": summary.curve,
        "matched": summary.matched,
        "checks": summary.checks.baselines,
        "segments": summary.segments,
        "exposure": summary.exposure,
        "item_exposure": summary.item_exposure,
    }
    if gate := summary.gate:
        frames |= {"gate": gate.tests} | ({} if gate.groups.empty else {"gate_groups": gate.groups})
    if not summary.hyperparameters.empty:
        frames["hyperparameters"] = summary.hyperparameters
    frames |= window_frames(summary)
    return {name: frame for name, frame in frames.items() if len(frame.columns)}


def write_tables_of(
    folder: Path,
    summaries: Sequence[Summary],
    run_notes: Sequence[Message] = (),
    run_findings: Sequence[Message] = (),
    named: bool = True,
) -> None:
    """`named` adds a dataset column, and the files that only the workflow writes."""
    allowed = WORKFLOW_TABLE_FILES if named else TABLE_FILES
    frames: dict[str, list[pd.DataFrame]] = {}
    tables: dict[str, list[Table]] = {}
    for summary in summaries:
        for name, frame in _frames(summary).items():
            labelled = frame.assign(dataset=summary.name)[["dataset", *frame.columns]]
            frames.setdefault(name, []).append(labelled if named else frame)
        for name, table in (("table", paper_table(summary)), ("all_metrics", full_table(summary))):
            table.notes.extend(f"Warning: {text}" for text in summary.warnings)
            table.notes.extend(run_notes if summary is summaries[-1] else ())
            tables.setdefault(name, []).append(table)
        if named and not summary.hyperparameters.empty:
            tables.setdefault("hyperparameters", []).append(hyperparameter_table(summary))
    frames["notes"] += [pd.DataFrame({"note": [note]}) for note in run_notes]
    frames["messages"].append(_message_table(as_records(warning=run_notes, finding=run_findings)))
    for name, parts in frames.items():
        if f"{name}.csv" in allowed:
            write_csv(folder / f"{name}.csv", pd.concat(parts))
    write_json(folder / "settings.json", summaries[0].settings)
    text = run_json(summaries, run_notes, run_findings) if named else results_json(summaries[0])
    write_text(folder / "summary.json", text + "\n")
    write_text(folder / "summary.md", summary_markdown(summaries, run_notes))
    paragraphs = list(map(methods_paragraph, summaries))
    write_text(folder / "methods.md", "\n\n".join(map(markdown_text, paragraphs)) + "\n")
    write_text(folder / "methods.tex", "\n\n".join(map(latex_text, paragraphs)) + "\n")
    for name, own in tables.items():
        write_text(folder / f"{name}.md", markdown(own))
        write_text(folder / f"{name}.tex", latex(own))
