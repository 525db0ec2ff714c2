"""What the comparisons at the same accuracy show, as a table and in sentences."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from spade_eval.analysis.summary import LIFT, Summary
from spade_eval.report.document import Block, Cell, Table, cells, listing
from spade_eval.report.tables import estimate_cell
from spade_eval.runtime.messages import Message


def _pairs(summary: Summary, of_methods: bool) -> pd.DataFrame:
    matched = summary.matched
    return (
        matched if matched.empty else matched[matched.a.isin(summary.about.methods) == of_methods]
    )


def method_tables(summary: Summary) -> list[Table]:
    """One if there are methods to compare."""
    pairs, title = _pairs(summary, True), f"Methods at the same accuracy, K = {summary.k}."
    return [] if pairs.empty else [same_accuracy_table(pairs, str, title)]


def method_findings(summary: Summary) -> list[Message]:
    pairs = _pairs(summary, True)
    return [] if pairs.empty else [who_is_ahead(pairs, str, "The methods")]


def matched_blocks(summary: Summary) -> list[Block]:
    """The methods, and then the models by their planned curves."""
    blocks: list[Block] = [*method_findings(summary), *method_tables(summary)]
    if not (pairs := _pairs(summary, False)).empty:
        title = f"Models at the same accuracy, each re-ranked for SPADE, K = {summary.k}."
        blocks.append(who_is_ahead(pairs, summary.about.name_of, "The models"))
        blocks.append(same_accuracy_table(pairs, summary.about.name_of, title))
    return blocks


def same_accuracy_table(matched: pd.DataFrame, name_of: Callable[[str], str], title: str) -> Table:
    """Each pair once, with the one that is ahead in the first metric as A."""
    metrics, rows = list(matched.metric.unique()), dict[tuple[str, str], list[Cell]]()
    for (a, b), part in matched.groupby(["a", "b"], sort=False):
        if (b, a) in rows and not part.ratio.iloc[0] > 1:
            continue
        rows.pop((b, a), None)
        found = {
            r.metric: replace(estimate_cell(LIFT, r.ratio, r.ci_low, r.ci_high), bold=r.significant)
            for r in part.itertuples()
        }
        values = (found.get(metric, "n/a") for metric in metrics)
        rows[a, b] = cells(name_of(a), name_of(b), part.ndcg.iloc[0], *values)
    note = (
        "Each value is A's curve over B's, at 90% of the lower of their highest NDCGs. Bold or a "
        "star is a significant difference, after Holm's correction over the pairs."
    )
    return Table(title, ["A", "B", "At NDCG", *metrics], list(rows.values()), 2, [note])


def who_is_ahead(matched: pd.DataFrame, name_of: Callable[[str], str], who: str) -> Message:
    """For each metric, those that are significantly ahead of some other, and behind none."""
    # By the lower side's ratio, which is 0 where the higher side's is undefined.
    leads = matched[matched.significant & (matched.ratio < 1)]
    metrics_of: dict[str, list[str]] = {}
    for metric in matched.metric.unique():
        own, leaders = leads[leads.metric == metric], dict[str, list[str]]()
        for name, behind in own[~own.b.isin(own.a)].groupby("b", sort=False).a:
            leaders.setdefault(listing(list(map(name_of, behind))), []).append(name_of(name))
        parts = [
            f"{listing(names)} {'are' if names[1:] else 'is'} ahead of {behind}"
            for behind, names in leaders.items()
        ]
        text = "; ".join(parts) or "no difference is shown"
        metrics_of.setdefault(text, []).append("SPADE" if metric == "spade" else metric)
    shown = " ".join(f"In {listing(own)}, {text}." for text, own in metrics_of.items())
    ahead = [{"metric": r.metric, "ahead": r.b, "behind": r.a} for r in leads.itertuples()]
    return Message(
        "same-accuracy", f"{who} were compared at the same accuracy. {shown}", leads=ahead
    )
