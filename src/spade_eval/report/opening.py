"""The first screen of the report: the answer, the terms that it needs, and what to do next."""

from collections.abc import Sequence

from spade_eval.analysis.model_lift import ABOVE_FROM, BELOW_FROM
from spade_eval.analysis.summary import Gate, Summary
from spade_eval.report.document import Opening, Section
from spade_eval.report.exposure import exposure_findings, exposure_table, item_tables
from spade_eval.report.findings import headline, top_findings, warnings_of
from spade_eval.report.gate import changes_table
from spade_eval.report.verdicts import verdict_count, verdicts
from spade_eval.runtime.limits import LEAST_DEPTH


def opening_of(
    summaries: Sequence[Summary], lead: Section | None, warnings: Sequence[str]
) -> Opening:
    labelled, first = len(summaries) > 1, summaries[0]
    found = [one for summary in summaries for one in verdicts(summary, labelled)]
    return Opening(
        verdict_count(found) if found or labelled or lead else [headline(first)],
        found,
        _terms(first),
        warnings_of(summaries, warnings),
        [_gate(own, own.gate, labelled) for own in summaries if own.gate],
        _further_terms(summaries),
        top_findings(summaries, lead),
        _next_steps(summaries),
    )


def _gate(summary: Summary, gate: Gate, labelled: bool) -> tuple[Section, Section]:
    found = exposure_findings(summary, labelled)
    if len(gate.decisions) > 1:  # the table says the same
        found = [one for one in found if one.code != "what-changed"]
    shown = Section(
        summary.label * labelled, [changes_table(summary, gate), exposure_table(summary)], found
    )
    return shown, Section("The items that gain and lose most exposure", item_tables(summary))


def _terms(summary: Summary) -> dict[str, str]:
    info = summary.comparison.info
    terms = {"A hit": f"is an item in a user's top {summary.k} that they went on to choose."}
    if "ndcg" in info:
        terms["NDCG"] = "measures accuracy, from 0 to 1: how many hits, and how near the top."
    if "spade" in info:
        terms["SPADE"] = (
            "measures serendipity: how far the hits lie from the obvious items, which are the most "
            "popular and those most like the user's history. Compare it only on the same data."
        )
    if summary.about.has_repeats:
        terms["A repeat"] = "is an item that the user had before. It counts for accuracy alone."
    terms["A range"] = "after a value is its 95% interval."
    if summary.gate:
        terms["The baseline"] = "is the model in service, and a candidate is one to replace it."
        terms["The tolerance"] = "is the loss that you can bear, which --tolerance sets."
        terms["Coverage"] = "is the share of all items that are in some list."
        terms["The long tail"] = "is all but the most popular fifth of them."
    return terms


def _further_terms(summaries: Sequence[Summary]) -> dict[str, str]:
    """Those that only the findings need."""
    terms = {}
    if any(not summary.lift.empty for summary in summaries):
        terms["A curve"] = (
            "shows the most SPADE that we get by re-ranking a model, at each accuracy."
        )
        terms["The reference"] = "is the model to beat, by default a strong one that we fit."
        if any(summary.about.is_retuned for summary in summaries):
            terms["The reference"] += " The test users tuned it, so that it is not weak by chance."
        if any(summary.gate for summary in summaries):
            terms["The reference"] += " It need not be the baseline."
    if any(not summary.model_lift.empty for summary in summaries):
        terms["The model lift"] = (
            "divides a model's curve by the reference's, so 1 is level. The tables say 'above' if "
            f"its whole interval is over {ABOVE_FROM}, 'below' if all of it is under {BELOW_FROM}, "
            "and otherwise 'on', which counts as level."
        )
    if any(summary.without_curve for summary in summaries):
        terms["The lift"] = "divides the SPADE of lists as they are by the reference's curve."
    if any(not summary.checks.baselines.empty for summary in summaries):
        terms["Popularity"] = "recommends the most popular items to everyone."
    return terms


def _next_steps(summaries: Sequence[Summary]) -> list[str]:
    k, steps = summaries[0].k, []
    if any(summary.without_curve for summary in summaries):
        depth = LEAST_DEPTH * k
        steps.append(f"For a verdict on a model, give each user's top {depth} new items.")
    if any(not summary.model_lift.empty for summary in summaries):
        steps.append("To get more serendipitous lists from a model, run spade-eval rerank on them.")
    return [
        *steps,
        "To look at one user, run spade-eval explain --user ID on the same split and lists.",
        f"To judge another length than the top {k}, which the details call K, set --table-k "
        "(table_k in a config or in Python).",
    ]
