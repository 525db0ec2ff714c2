"""What a command prints: the warnings, a short table, the findings and, last, the verdict."""

from collections.abc import Sequence
from dataclasses import replace

from spade_eval.analysis.summary import LIFT, MODEL_LIFT, ON, Summary
from spade_eval.metrics.registry import DEFAULT_METRICS
from spade_eval.report import tables
from spade_eval.report.document import Section, Table
from spade_eval.report.exposure import exposure_findings, exposure_table, item_tables
from spade_eval.report.findings import findings, top_findings, warnings_of
from spade_eval.report.gate import changes_table, group_changes_table
from spade_eval.report.markup import paragraph, plain_text
from spade_eval.report.matched import method_tables
from spade_eval.report.verdicts import verdict_count, verdicts
from spade_eval.runtime.messages import notable

MAX_COLUMNS = 6
# A gate's verdict says what these would.
BESIDE_THE_GATE = ("leader", "no-leader", "untested-leader", "lift", "spade-not-above-baselines")


def results_text(summary: Summary, verbose: bool = False) -> str:
    """All but the verdict. `verbose` adds every metric, table, note and finding."""
    found = exposure_findings(summary) + findings(summary)
    if summary.gate and not verbose:
        found = [one for one in found if one.code not in BESIDE_THE_GATE]
    shown = _all_tables(summary) if verbose else [_main_table(summary)]
    parts = [
        [f"Warning: {text}" for text in summary.warnings],
        [f"Note: {note}." for note in (summary.notes if verbose else notable(summary.notes))],
        [f"- {text}" for text in found],
    ]
    warnings, notes, bullets = ("\n".join(map(paragraph, own)) for own in parts)
    return "\n\n".join(filter(None, [warnings, *map(plain_text, shown), notes, bullets]))


def verdicts_text(summaries: Sequence[Summary]) -> str:
    """Empty without a gate."""
    found = [one for summary in summaries for one in verdicts(summary, len(summaries) > 1)]
    lines = [f"{one.values['verdict'].upper()}: {one}" for one in found]
    return "\n".join(map(paragraph, [*lines, *verdict_count(found)]))


def closing_lines(
    summaries: Sequence[Summary], lead: Section | None = None, warnings: Sequence[str] = ()
) -> str:
    """The top of the workflow's report."""
    lines = [f"Warning: {text}" for text in warnings_of(summaries, warnings)]
    for summary in summaries:
        lines += [f"- {text}" for text in exposure_findings(summary, len(summaries) > 1)]
    lines += [f"- {text}" for text in top_findings(summaries, lead)]
    return "\n".join(filter(None, [*map(paragraph, lines), verdicts_text(summaries)]))


def _main_table(summary: Summary) -> Table:
    """The metrics that were chosen or, if all were scored, the main ones."""
    metrics = [one for one in tables.main_metrics(summary) if one != "hit_distance"]
    if set(DEFAULT_METRICS) <= set(summary.comparison.info):
        metrics = [one for one in metrics if one not in tables.PAPER_METRICS[3:]]
    if MODEL_LIFT in metrics and not summary.without_curve:
        metrics.remove(LIFT)
    if len(metrics) > MAX_COLUMNS:
        return tables.full_table(summary, "A star")
    table = tables.short_table(summary, metrics)
    known = tables.SHORT_MEANINGS
    meanings = [f"{tables.title_of(summary, m)}: {known[m]}." for m in metrics if m in known]
    has_star = any(cell.bold for row in table.rows for cell in row)
    is_on = any(cell.text.endswith(f" {ON}") for row in table.rows for cell in row[1:])
    notes = [*meanings, *[f"'{ON}' is level, within a margin."] * is_on]
    notes += ["A star marks a significant lead."] * has_star
    notes += ["Ranges are 95% intervals."] * bool(summary.gate or len(summary.lift))
    checks = summary.checks
    outdone = [one for one in checks.shortfalls if one.baseline == "popularity"]
    if (outdone or checks.level_with_popularity) and "popularity" in summary.further_baselines:
        notes.append("Popularity recommends the most popular items to everyone.")
    notes = [" ".join(notes), *tables.caveats(summary, metrics)]
    return replace(table, notes=list(filter(None, notes)))


def _all_tables(summary: Summary) -> list[Table]:
    found = [tables.full_table(summary, "A star"), *method_tables(summary)]
    found += [] if summary.segments.empty else [tables.segments_table(summary)]
    if gate := summary.gate:
        found += [] if gate.groups.empty else [group_changes_table(summary, gate, 20)]
        found += [*item_tables(summary, 3), exposure_table(summary), changes_table(summary, gate)]
    return found
