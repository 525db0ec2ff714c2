"""What to conclude, in plain sentences. Each is worded from the numbers and their tests."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from spade_eval.analysis.lift import ALLOWANCE
from spade_eval.analysis.summary import ABOVE, AHEAD, BELOW, LIFT, ON, Summary
from spade_eval.report.document import Section, listing, number
from spade_eval.report.gate import group_findings, verdicts
from spade_eval.report.markup import paragraph
from spade_eval.report.tables import CONTROLS, notes_of, title_of
from spade_eval.runtime.messages import Message, as_records

MAX_FINDINGS = 5
MAX_NAMED = 5
NOTABLE_UNSEEN_SHARE, NOTABLE_UNSERVED_SHARE = 0.1, 0.02
BASELINE_NAMES = {"popularity": "Popularity", "random": "the mean of all random lists"}


def findings(summary: Summary) -> list[Message]:
    """The findings on one data set, the most important first. The gate's verdicts stand apart."""
    info = summary.comparison.info
    main: list[str] = [metric for metric in ("spade", "ndcg") if metric in info]
    main = main or [metric for metric in info if metric not in CONTROLS][:1]
    found = [_lift(summary), *(_leader(summary, metric) for metric in main)]
    found += [_against_baselines(summary), _unseen(summary)]
    if not _trusted(summary, summary.comparison.algorithms):
        text = "Nothing can be concluded until the warnings are cleared up."
        found.append(Message("no-conclusion", text))
    return group_findings(summary) + [one for one in found if one][:MAX_FINDINGS]


def messages_of(summary: Summary) -> list[dict[str, Any]]:
    """All warnings, findings and notes on one data set, for programs."""
    controls = [CONTROLS[metric] for metric in summary.comparison.info if metric in CONTROLS]
    found = verdicts(summary) + findings(summary)
    return as_records(warning=summary.warnings, finding=found, note=notes_of(summary) + controls)


def top_findings(summaries: Sequence[Summary], lead: Section | None = None) -> Sequence[str]:
    """At most five for a whole run: the lead's, and then each data set's in turn."""
    first = lead.findings[: MAX_FINDINGS - 1] if lead else []
    room, own = MAX_FINDINGS - len(first), [findings(summary) for summary in summaries]
    if len(summaries) == 1 and not lead:
        return own[0]
    if len(summaries) > room:
        return [*first, _across(summaries)]
    return [*first] + [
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
    for summary in summaries:
        lines += [f"- {text}" for text in verdicts(summary, len(summaries) > 1)]
    lines += [f"- {text}" for text in top_findings(summaries, lead)]
    return "\n".join(map(paragraph, lines))


def _trusted(summary: Summary, names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in summary.checks.suspects]


def _some(words: list[str]) -> str:
    rest = len(words) - MAX_NAMED
    return listing([*words[:MAX_NAMED], f"{rest} more"] if rest > 1 else words)


def _names(summary: Summary, names: Sequence[str]) -> str:
    return _some([summary.about.name_of(name) for name in names])


def _lying(summary: Summary, *verdicts: str) -> list[Any]:
    """The trusted models' rows with one of these verdicts, by falling lift."""
    if summary.lift.empty:
        return []
    rows = summary.lift.sort_values(LIFT, ascending=False).itertuples()
    return [r for r in rows if r.verdict in verdicts and r.algorithm not in summary.checks.suspects]


def _lifts(summary: Summary, rows: Sequence[Any], intervals: bool = True) -> str:
    return _some(
        [
            f"{summary.about.name_of(row.algorithm)} ({'lift ' * (not place)}{row.spade_lift:.2f}"
            + f", {row.ci_low:.2f} to {row.ci_high:.2f}" * intervals
            + ")"
            for place, row in enumerate(rows)
        ]
    )


def _are(several: Sequence[Any]) -> str:
    return "is" if len(several) == 1 else "are"


def _outdone(summary: Summary, name: str) -> list[str]:
    """No model is praised without naming one that is significantly ahead of it on both axes."""
    beats, k = summary.comparison.beats, summary.k
    ahead = [
        other
        for other in _trusted(summary, list(summary.comparison.values("ndcg", k)))
        if beats(other, name, "ndcg", k) and beats(other, name, "spade", k)
    ]
    if not ahead:
        return []
    who = f"{_names(summary, ahead)} {_are(ahead)}"
    return [f"{who} significantly ahead of {summary.about.name_of(name)} in both NDCG and SPADE."]


def _lift(summary: Summary) -> Message | None:
    about = summary.about
    if summary.lift.empty:
        text = f"There is no lift, as {about.no_lift}."
        return Message("no-lift", text) if about.no_lift else None
    if not _trusted(summary, list(summary.lift.algorithm)):
        return None
    reference = f"the reference, {about.name_of(about.reference)}"
    ahead, above, on, below = (_lying(summary, one) for one in (AHEAD, ABOVE, ON, BELOW))
    unmatched = [row.algorithm for row in _lying(summary, "") if not row.matched]
    if not (ahead or above or on or below or unmatched):
        few, zero = "there are too few test users", "it has no SPADE at these accuracies"
        cause = few if summary.lift.reference_spade.any() else zero
        return Message(
            "lift-without-verdict", f"The lift over {reference}, has no verdict, as {cause}."
        )
    praised, sentences = [*ahead, *above, *on[:MAX_NAMED]], []
    on, slight = [r for r in on if r.ci_low <= 1], [r for r in on if r.ci_low > 1]
    if ahead:
        who = f"{_lifts(summary, ahead)} {_are(ahead)}"
        sentences.append(f"{who} ahead of {reference}, in both accuracy and SPADE.")
    if above:
        sentences.append(
            f"{_lifts(summary, above)} {_are(above)} above the curve: more serendipitous at the "
            f"same accuracy than {'the reference' if ahead else reference}."
        )
    sentences = sentences or [
        f"No model is shown to be more serendipitous at the same accuracy than {reference}."
    ]
    if on:
        sentences.append(f"No difference from the curve is shown for {_lifts(summary, on)}.")
    if slight:
        sentences.append(
            f"For {_lifts(summary, slight)}, no lead is shown beyond the {ALLOWANCE} that "
            "re-ranking alone can give."
        )
    if below:
        sentences.append(f"{_lifts(summary, below, False)} {_are(below)} below the curve.")
    if unmatched:
        sentences.append(
            f"There is no verdict on {_names(summary, unmatched)}, as the curve never reaches that "
            "accuracy; a stronger reference would give one."
        )
    if far := summary.checks.far_ahead:
        times = listing([f"{about.name_of(n)} has {ratio:.1f} times" for n, ratio in far.items()])
        sentences.append(
            f"But {times} the reference's NDCG. A model that uses time or order can reach that, "
            "and so does one that was fitted on the test pairs too, whose lift means nothing."
        )
    sentences += [text for row in praised for text in _outdone(summary, row.algorithm)]
    rows = {"ahead": ahead, "above": above, "on": [*on, *slight], "below": below}
    lifts = {key: {row.algorithm: row.spade_lift for row in own} for key, own in rows.items()}
    return Message("lift", " ".join(sentences), **lifts, unmatched=unmatched, far_ahead=far)


def _across(summaries: Sequence[Summary]) -> str:
    """One finding on many data sets."""
    parts, outdone = [], []
    for summary in summaries:
        above = [row.algorithm for row in _lying(summary, AHEAD, ABOVE)]
        not_above = _lying(summary, ON, BELOW)
        who = _names(summary, above) if above else "no model" if not_above else "no verdict"
        parts.append(f"{who} on {summary.label}")
        outdone += [
            f"On {summary.label}, {text}" for one in above for text in _outdone(summary, one)
        ]
    text = f"More serendipitous than the reference at the same accuracy: {'; '.join(parts)}."
    return " ".join([text, *outdone])


def _leader(summary: Summary, metric: str) -> Message | None:
    comparison, k, name_of = summary.comparison, summary.k, summary.about.name_of
    values, title = comparison.values(metric, k), f"{title_of(summary, metric)}@{k}"
    if not (names := _trusted(summary, list(values))):
        return None
    if metric == "spade" and summary.checks.unseparated:
        return None if summary.checks.spade_warning else summary.checks.unseparated
    best, *others = names
    facts = {"metric": metric, "k": k, "algorithm": best, "value": values[best]}
    if not others:
        return Message(
            "only-model", f"{name_of(best)} has {title} {number(values[best])}.", **facts
        )
    if not (comparison.tests.metric == metric).any():
        span = " to ".join(f"{number(values[n])} for {name_of(n)}" for n in (best, others[-1]))
        return Message("untested-leader", f"{title}, which has no test, runs from {span}.", **facts)
    if summary.winner(metric) is None:
        level = [name for name in others if not comparison.beats(best, name, metric, k)]
        text = (
            f"No model is shown to lead in {title}: the tests cannot tell {name_of(best)} "
            f"({number(values[best])}) from {_names(summary, level)}."
            + _why_others_differ(summary, metric, [best, *level])
        )
        return Message("no-leader", text, **facts, level_with=level)
    text = (
        f"{name_of(best)} has the best {'raw ' * (metric == 'spade')}{title}, "
        f"{number(values[best])}, significantly ahead of {name_of(others[0])} "
        f"({number(values[others[0]])})."
    )
    is_less_accurate = any(
        comparison.beats(name, best, "ndcg", k) for name in others if metric == "spade"
    )
    if is_less_accurate and best in [row.algorithm for row in _lying(summary, ON, BELOW)]:
        text += " It is less accurate, though, and not above the curve."
    if (unserved := summary.unserved.get(best, 0)) > NOTABLE_UNSERVED_SHARE:
        text += f" But it has no list for {unserved:.0%} of the test users."
    return Message("leader", text, **facts, runner_up=others[0], share_without_list=unserved)


def _why_others_differ(summary: Summary, metric: str, level: Sequence[str]) -> str:
    """The reason, where the gate or the curve shows a gap that the corrected tests do not."""
    others, lift = [], summary.lift
    if (gate := summary.gate) and gate.baseline in level:
        own = gate.tests[(gate.tests.metric == metric) & gate.tests.algorithm.isin(level)]
        others += ["the gate's baseline"] * bool(((own.ci_low > 0) | (own.ci_high < 0)).any())
    if metric == "ndcg" and not lift.empty:
        others += ["the curve"] * (lift.matched[lift.algorithm.isin(level)].nunique() > 1)
    if not others:
        return ""
    return (
        " These tests are corrected for comparing every pair of models. One planned comparison "
        f"with {' or '.join(others)} is not, and so can show a smaller gap."
    )


def _against_baselines(summary: Summary) -> Message | None:
    checks, below = summary.checks, dict[tuple[str, ...], list[str]]()
    for one in checks.shortfalls:
        below.setdefault((one.baseline, *one.models), []).append(title_of(summary, one.metric))
    sentences = [
        f"{_names(summary, names)} {_are(names)} significantly below {BASELINE_NAMES[baseline]} "
        f"in {listing(titles)}."
        for (baseline, *names), titles in below.items()
    ]
    if names := checks.level_with_popularity:
        sentences.append(
            f"Though more accurate than Popularity, {_names(summary, names)} {_are(names)} not "
            "shown to differ from it in SPADE."
        )
    facts = {"below": list(map(asdict, checks.shortfalls)), "level_with_popularity": names}
    return Message("against-baselines", " ".join(sentences), **facts) if sentences else None


def _unseen(summary: Summary) -> Message | None:
    shares = summary.comparison.values("spade_unseen_share", summary.k)
    shares = {
        n: shares[n] for n in _trusted(summary, list(shares)) if shares[n] >= NOTABLE_UNSEEN_SHARE
    }
    named = [f"{share:.0%} for {summary.about.name_of(name)}" for name, share in shares.items()]
    text = f"Items unseen in train give much of SPADE: {_some(named)}."
    return Message("spade-from-unseen-items", text, shares=shares) if shares else None
