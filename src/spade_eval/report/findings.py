"""What to conclude, in plain sentences. Each is worded from the numbers and their tests."""

from collections.abc import Sequence
from typing import Any

from spade_eval.analysis.summary import ABOVE, BELOW, ON, Summary
from spade_eval.report.document import Section, listing, number
from spade_eval.report.markup import paragraph
from spade_eval.report.tables import CONTROLS, title_of

MAX_FINDINGS = 5
MAX_NAMED = 5
SMALL_LIFT = 1.15
"""The audit's cheats come near this by re-ranking the reference alone."""
NOTABLE_UNSEEN_SHARE = 0.1


def findings(summary: Summary) -> list[str]:
    """The findings on one data set, the most important first."""
    info = summary.comparison.info
    main: list[str] = [metric for metric in ("spade", "ndcg") if metric in info]
    main = main or [metric for metric in info if metric not in CONTROLS][:1]
    found = [_gate(summary), _lift(summary), *(_leader(summary, metric) for metric in main)]
    found += [_level_with_popularity(summary), _unseen(summary)]
    if not _trusted(summary, summary.comparison.algorithms):
        found.append("Nothing can be concluded until the warnings are cleared up.")
    return [text for text in found if text][:MAX_FINDINGS]


def top_findings(summaries: Sequence[Summary], lead: Section | None = None) -> list[str]:
    """At most five for a whole run: the lead's, and then each data set's in turn."""
    first = lead.findings[: MAX_FINDINGS - 1] if lead else []
    room, own = MAX_FINDINGS - len(first), [findings(summary) for summary in summaries]
    if len(summaries) == 1 and not lead:
        return own[0]
    if len(summaries) > room:
        return [*first, _across(summaries)]
    return first + [
        f"{summary.label}: {text}"
        for summary, texts in zip(summaries, own, strict=True)
        for text in texts[: room // len(summaries)]
    ]


def warnings_of(summaries: Sequence[Summary], of_run: Sequence[str] = ()) -> list[str]:
    """The run's warnings and each data set's."""
    return [*of_run] + [
        f"{summary.label}: {text}" if len(summaries) > 1 else text
        for summary in summaries
        for text in summary.warnings
    ]


def closing_lines(
    summaries: Sequence[Summary], lead: Section | None = None, warnings: Sequence[str] = ()
) -> str:
    """The top of the report, as plain text for the terminal."""
    lines = [f"Warning: {text}" for text in warnings_of(summaries, warnings)]
    lines += [f"- {text}" for text in top_findings(summaries, lead)]
    return "\n".join(map(paragraph, lines))


def _trusted(summary: Summary, names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in summary.checks.suspects]


def _some(words: list[str]) -> str:
    rest = len(words) - MAX_NAMED
    return listing([*words[:MAX_NAMED], f"{rest} more"] if rest > 1 else words)


def _names(summary: Summary, names: Sequence[str]) -> str:
    return _some([summary.about.name_of(name) for name in names])


def _lying(summary: Summary, verdict: str) -> list[Any]:
    """The trusted models' rows with this verdict, by falling lift."""
    if summary.lift.empty:
        return []
    rows = summary.lift.sort_values("spade_lift", ascending=False).itertuples()
    return [r for r in rows if r.verdict == verdict and r.algorithm not in summary.checks.suspects]


def _lifts(summary: Summary, rows: Sequence[Any], first: bool = True) -> str:
    named = [
        f"{summary.about.name_of(row.algorithm)} "
        f"({'lift ' * (first and not place)}{row.spade_lift:.2f})"
        for place, row in enumerate(rows)
    ]
    return f"{_some(named)} {'is' if len(rows) == 1 else 'are'}"


def _lift(summary: Summary) -> str:
    about = summary.about
    if summary.lift.empty:
        return about.no_lift and f"There is no lift, as {about.no_lift}."
    if not _trusted(summary, list(summary.lift.algorithm)):
        return ""
    reference = about.name_of(about.reference)
    above, on, below = (_lying(summary, verdict) for verdict in (ABOVE, ON, BELOW))
    if not (above or on or below):
        few = "there are too few test users"
        zero = f"{reference} has no SPADE at these accuracies"
        return f"The lift has no verdict, as {few if summary.lift.reference_spade.any() else zero}."
    if above:
        text = f"{_lifts(summary, above)} above the curve: more serendipitous than"
    else:
        text = "No model is shown to be more serendipitous than"
    sentences = [f"{text} {reference} at the same accuracy."]
    if small := [row.algorithm for row in above if row.spade_lift < SMALL_LIFT]:
        sentences.append(
            f"The lead of {_names(summary, small)} is small enough to come from re-ranking alone."
        )
    if on:
        sentences.append(f"{_lifts(summary, on, not above)} on the curve.")
    if below:
        where = "it" if above or on else "the curve"
        sentences.append(f"{_lifts(summary, below, not (above or on))} below {where}.")
    if ahead := [row.algorithm for row in above if row.ndcg > 1.05 * summary.curve.ndcg.max()]:
        sentences.append(
            f"The curve never reaches the accuracy of {_names(summary, ahead)}, so a stronger "
            "reference would be a harder test."
        )
    return " ".join(sentences)


def _across(summaries: Sequence[Summary]) -> str:
    """One finding on many data sets."""
    parts = []
    for summary in summaries:
        above = [row.algorithm for row in _lying(summary, ABOVE)]
        judged = any(_lying(summary, verdict) for verdict in (ABOVE, ON, BELOW))
        who = _names(summary, above) if above else "no model" if judged else "no verdict"
        parts.append(f"{who} on {summary.label}")
    return f"More serendipitous than the reference at the same accuracy: {'; '.join(parts)}."


def _leader(summary: Summary, metric: str) -> str:
    comparison, k, name_of = summary.comparison, summary.k, summary.about.name_of
    values, title = comparison.values(metric, k), f"{title_of(summary, metric)}@{k}"
    if not (names := _trusted(summary, list(values))):
        return ""
    if metric == "spade" and summary.checks.unseparated:
        return "" if summary.checks.spade_warning else summary.checks.unseparated
    best, *others = names
    if not others:
        return f"{name_of(best)} has {title} {number(values[best])}."
    if not (comparison.tests.metric == metric).any():
        ends = " to ".join(f"{number(values[n])} for {name_of(n)}" for n in (best, others[-1]))
        return f"{title}, which has no test, runs from {ends}."
    if summary.winner(metric) is None:
        level = [name for name in others if not comparison.beats(best, name, metric, k)]
        return (
            f"No model leads in {title}: the tests cannot tell {name_of(best)} "
            f"({number(values[best])}) from {_names(summary, level)}."
        )
    text = (
        f"{name_of(best)} has the best {'raw ' * (metric == 'spade')}{title}, "
        f"{number(values[best])}, significantly ahead of {name_of(others[0])} "
        f"({number(values[others[0]])})."
    )
    lying = [row.algorithm for verdict in (ON, BELOW) for row in _lying(summary, verdict)]
    is_less_accurate = any(
        comparison.beats(name, best, "ndcg", k) for name in others if metric == "spade"
    )
    if is_less_accurate and best in lying:
        text += " It is less accurate, though, and not above the curve."
    return text


def _level_with_popularity(summary: Summary) -> str:
    names = summary.checks.level_with_popularity
    if not names:
        return ""
    return (
        f"Though more accurate, {_names(summary, names)} {'have' if names[1:] else 'has'} no "
        "significantly higher SPADE than Popularity."
    )


def _unseen(summary: Summary) -> str:
    shares = summary.comparison.values("spade_unseen_share", summary.k)
    notable = [
        f"{shares[name]:.0%} for {summary.about.name_of(name)}"
        for name in _trusted(summary, list(shares))
        if shares[name] >= NOTABLE_UNSEEN_SHARE
    ]
    return f"Items unseen in train give much of SPADE: {_some(notable)}." if notable else ""


def _gate(summary: Summary) -> str:
    if (gate := summary.gate).empty:
        return ""
    name_of = summary.about.name_of
    baseline = name_of(gate.baseline.iloc[0])
    allowed = ", beyond the tolerance" if gate.tolerance.any() else ""
    failed = [
        f"{name_of(r.algorithm)} in {title_of(summary, r.metric)} ({number(r.value)} against "
        f"{number(r.baseline_value)})"
        for r in gate[gate.worse].itertuples()
    ]
    if failed:
        return f"The gate fails. Significantly worse than {baseline}{allowed}: {_some(failed)}."
    if doubted := list(gate.algorithm[gate.doubted].unique()):
        return f"The gate fails, as the checks doubt {_names(summary, doubted)}."
    doubt = " The warnings put this in doubt." if summary.checks.suspects else ""
    return (
        f"The gate passes: no lists are significantly worse than {baseline} in SPADE or "
        f"NDCG{allowed}.{doubt}"
    )
