"""Writing the tables of summaries as CSV, Markdown and LaTeX files."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from spade_eval.analysis.summary import Summary
from spade_eval.records.atomic import write_json, write_text
from spade_eval.report.document import Table
from spade_eval.report.markup import latex, markdown, write_csv
from spade_eval.report.names import TABLE_FILES, WORKFLOW_TABLE_FILES
from spade_eval.report.tables import (
    CONTROLS,
    full_table,
    hyperparameter_table,
    notes_of,
    paper_table,
)


def _frames(summary: Summary) -> dict[str, pd.DataFrame]:
    comparison = summary.comparison
    notes = [*(f"Warning: {text}" for text in summary.warnings), *notes_of(summary)]
    notes += [CONTROLS[metric] for metric in comparison.info if metric in CONTROLS]
    frames = {
        "metrics": comparison.metrics,
        "tests": comparison.tests,
        "seeds": comparison.seeds,
        "notes": pd.DataFrame({"note": notes}, dtype=str),
        "sizes": summary.sizes,
        "breakdown": summary.breakdown,
        "top_hits": summary.top_hits,
        "model_lift": summary.model_lift,
        "model_curves": summary.model_curves,
        "lift": summary.lift,
        "reference_curve": summary.curve,
        "checks": summary.checks.baselines,
        "segments": summary.segments,
    }
    if gate := summary.gate:
        frames |= {"gate": gate.tests} | ({} if gate.groups.empty else {"gate_groups": gate.groups})
    if not summary.hyperparameters.empty:
        frames["hyperparameters"] = summary.hyperparameters
    return {name: frame for name, frame in frames.items() if len(frame.columns)}


def write_tables_of(
    folder: Path, summaries: Sequence[Summary], run_notes: Sequence[str] = (), named: bool = True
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
    for name, parts in frames.items():
        if f"{name}.csv" in allowed:
            write_csv(folder / f"{name}.csv", pd.concat(parts))
    write_json(folder / "settings.json", summaries[0].settings)
    for name, own in tables.items():
        write_text(folder / f"{name}.md", markdown(own))
        write_text(folder / f"{name}.tex", latex(own))
