"""What to conclude, in plain sentences. Each is worded from the numbers and their tests."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from spade_eval.analysis.checks import STRONG_REFERENCES
from spade_eval.analysis.lift import ALLOWANCE
from spade_eval.analysis.model_lift import ABOVE_FROM, BELOW_FROM
from spade_eval.analysis.summary import (
    ABOVE,
    AHEAD,
    BELOW,
    LIFT,
    LIFTS,
    MODEL_LIFT,
    NEEDS_CATALOGUE,
    NEEDS_TIMES,
    ON,
    Summary,
)
from spade_eval.report.backtest import window_findings
from spade_eval.report.document import Section, listing, number
from spade_eval.report.exposure import exposure_findings
from spade_eval.report.matched import method_findings
from spade_eval.report.tables import CONTROLS, notes_of, title_of
from spade_eval.report.verdicts import group_findings, verdicts
from spade_eval.runtime.limits import LEAST_DEPTH
from spade_eval.runtime.messages import Message, as_records

MAX_FINDINGS = 5
MAX_NAMED = 5
NOTABLE_UNSEEN_SHARE, NOTABLE_UNSERVED_SHARE, NOTABLE_NDCG_LOSS = 0.1, 0.02, 0.05
BASELINE_NAMES = {"popularity": "Popularity", "random": "Random"}


def findings(summary: Summary) -> list[Message]:
    """The findings on one data set, the most important first. The gate's verdicts stand apart."""
    info = summary.comparison.info
    main: list[str] = [metric for metric in ("spade", "ndcg") if metric in info]
    main = main or [metric for metric in info if metric not in CONTROLS][:1]
    found = [*_on_lifts(summary), _times_needed(summary), summary.checks.outsold]
    found += [_leader(summary, metric) for metric in main]
    found += [_against_baselines(summary), _unseen(summary)]
    if not _trusted(summary, summary.comparison.algorithms):
        text = "Nothing can be concluded until the warnings are cleared up."
        found.append(Message("no-conclusion", text))
    asked_for = window_findings(summary) + group_findings(summary) + method_findings(summary)
    return asked_for + [one for one in found if one][:MAX_FINDINGS] + summary.checks.remarks


def messages_of(summary: Summary) -> list[dict[str, Any]]:
    """All warnings, findings and notes on one data set, for programs."""
    controls = [CONTROLS[metric] for metric in summary.comparison.info if metric in CONTROLS]
    found = verdicts(summary) + exposure_findings(summary) + findings(summary)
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


def headline(summary: Summary) -> str:
    """The answer to a researcher's question, in words that need no explaining."""
    verdicts = {"more": _lying(summary, AHEAD, ABOVE)}
    verdicts |= {
        how: [row.algorithm for row in _judged(summary, MODEL_LIFT) if row.verdict == verdict]
        for how, verdict in (("not clearly more or less", ON), ("less", BELOW))
    }
    parts = [f"{_names(summary, own)} {_are(own)} {how}" for how, own in verdicts.items() if own]
    if not parts:
        return ""
    which = "a strong" if summary.about.reference in STRONG_REFERENCES else "the"
    first = f"At the same accuracy, {parts[0]} serendipitous than {which} reference model."
    return " ".join([first, *(f"{part} so." for part in parts[1:]), *_less_accurate(summary)])


def _less_accurate(summary: Summary) -> list[str]:
    """A model can match the reference once it is re-ranked, and yet lag far behind it now."""
    names = [row.algorithm for row in _judged(summary, MODEL_LIFT) if row.verdict in (ABOVE, ON)]
    if (points := summary.lift_points).empty:
        return []
    theirs = summary.reference_point.ndcg
    rows = points[~points.is_check & (points.metric == "ndcg") & points.algorithm.isin(names)]
    rows = rows[rows.ci_high < (1 - NOTABLE_NDCG_LOSS) * theirs]
    name_of = summary.about.name_of
    named = [f"{1 - r.value / theirs:.0%} for {name_of(r.algorithm)}" for r in rows.itertuples()]
    text = f"But without re-ranking, accuracy is below the reference's by {_some(named)}."
    return [text] if named else []


def _trusted(summary: Summary, names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in summary.checks.suspects]


def _some(words: list[str]) -> str:
    rest = len(words) - MAX_NAMED
    return listing([*words[:MAX_NAMED], f"{rest} more"] if rest > 1 else words)


def _names(summary: Summary, names: Sequence[str]) -> str:
    return _some([summary.about.name_of(name) for name in names])


def _judged(summary: Summary, metric: str) -> list[Any]:
    """The rows of the trusted models that this lift judges, by falling `lift`.

    `spade_lift` judges those without a curve. The reference is not set against itself.
    """
    table = summary.model_lift if metric == MODEL_LIFT else summary.lift
    if table.empty:
        return []
    if metric == LIFT:
        own = summary.reference_point
        is_same = np.isclose(table.ndcg, own.ndcg) & np.isclose(table.spade, own.spade)
        is_same &= own.spade > 0 and not summary.about.time_aware
        table = table[table.algorithm.isin(summary.without_curve) & ~is_same]
    about, rows = summary.about, table.assign(lift=table[metric])
    if not about.time_aware:
        rows = rows[rows.algorithm.map(about.name_of) != about.reference_name]
    rows = rows[~rows.algorithm.isin(summary.checks.suspects)]
    return list(rows.sort_values("lift", ascending=False).itertuples())


def _lying(summary: Summary, *verdicts: str) -> list[str]:
    """The models with one of these verdicts, by the lift that judges each."""
    return [r.algorithm for m in LIFTS for r in _judged(summary, m) if r.verdict in verdicts]


def _lifts(summary: Summary, rows: Sequence[Any], kind: str, intervals: bool = True) -> str:
    return _some(
        [
            f"{summary.about.name_of(row.algorithm)} ({f'{kind} ' * (not place)}{row.lift:.2f}"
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


def _on_lifts(summary: Summary) -> list[Message | None]:
    about = summary.about
    if about.no_lift:
        return [Message("no-lift", f"There is no lift, as {about.no_lift}.")]
    reference = f"the reference, {about.short_reference}"
    models, lists = (_judged(summary, metric) for metric in LIFTS)
    rows = [*models, *lists]
    if rows and not any(row.verdict or not getattr(row, "matched", True) for row in rows):
        few, zero = "too few test users have a hit", "it has no SPADE at these accuracies"
        cause = few if summary.lift.reference_spade.any() else zero
        text = f"The lift over {reference}, has no verdict, as {cause}."
        return [Message("lift-without-verdict", text)]
    return [
        _model_lift(summary, models, reference) if models else None,
        _lift_of_lists(summary, lists, reference) if lists else None,
    ]


def _times_needed(summary: Summary) -> Message | None:
    if not (names := _lying(summary, NEEDS_TIMES)):
        return None
    text = (
        f"{_names(summary, names)} would be above the reference, but the test pairs may be the "
        "latest ones, and train has no times. Any use of time or order then beats the reference, "
        "even a list of recent bestsellers. For a verdict, give train and history a time column. "
        "If the test pairs were drawn at random, name a reference, such as ease_tuned."
    )
    return Message("times-needed", text, algorithms=names)


def _model_lift(summary: Summary, rows: Sequence[Any], reference: str) -> Message:
    by_verdict = {key: [r for r in rows if r.verdict == key] for key in (ABOVE, ON, BELOW)}
    above, on, below = by_verdict.values()
    lifts = partial(_lifts, summary, kind="model lift")
    none = "No model with deep lists" if summary.without_curve else "No model"
    who = f"{lifts(above)} {_are(above)}" if above else f"{none} is shown to be"
    sentences = [f"{who} more serendipitous at the same accuracy than {reference}."]
    if level := [row for row in on if row.ci_low <= 1 <= row.ci_high]:
        sentences.append(f"No clear difference from it is shown for {lifts(level)}.")
    if slight := [row for row in on if not row.ci_low <= 1 <= row.ci_high]:
        sentences.append(
            f"For {lifts(slight)}, a difference is shown, but it may lie within the {BELOW_FROM} "
            f"to {ABOVE_FROM} that counts as level."
        )
    if below:
        who = f"{lifts(below, intervals=False)} {_are(below)}"
        sentences.append(f"{who} less serendipitous at the same accuracy.")
    if len(rows) == 1 and (level or below):
        how = "not clearly more or less" if level else "less"
        sentences = [f"{lifts(rows)} is {how} serendipitous at the same accuracy than {reference}."]
    sentences += _less_accurate(summary)
    gains = {r.algorithm: r.reranking_gain for r in [*above, *on] or below[:1]}
    name_of = summary.about.name_of
    if named := [f"{gain - 1:.0%} for {name_of(n)}" for n, gain in gains.items() if gain > 1.01]:
        sentences.append(
            f"At no cost in NDCG, re-ranking could raise SPADE by up to {_some(named)}."
        )
    text, facts = _with_doubts(summary, sentences, rows, by_verdict)
    return Message("model-lift", text, **facts, reranking_gain=gains)


def _lift_of_lists(summary: Summary, rows: Sequence[Any], reference: str) -> Message:
    by_verdict = {key: [r for r in rows if r.verdict == key] for key in (AHEAD, ABOVE, ON, BELOW)}
    ahead, above, on, below = by_verdict.values()
    lifts = partial(_lifts, summary, kind="lift")
    sentences = [
        f"For {_names(summary, [row.algorithm for row in rows])}, only these lists are judged; "
        f"each user's top {LEAST_DEPTH * summary.k} outside their history would judge the model. "
        f"The curve is what re-ranking gets out of {reference}."
    ]
    if ahead:
        sentences.append(f"{lifts(ahead)} {_are(ahead)} ahead of it in both accuracy and SPADE.")
    if above:
        sentences.append(f"{lifts(above)} {_are(above)} above it.")
    if level := [row for row in on if row.ci_low <= 1]:
        sentences.append(f"No difference from it is shown for {lifts(level)}.")
    if slight := [row for row in on if row.ci_low > 1]:
        sentences.append(
            f"For {lifts(slight)}, no lead is shown beyond the {ALLOWANCE} that re-ranking alone "
            "can give."
        )
    if below:
        who = f"{lifts(below, intervals=False)} {_are(below)}"
        sentences.append(f"{who} below it, as is usual for lists that were not re-ranked.")
    if unmatched := [row.algorithm for row in rows if not (row.verdict or row.matched)]:
        sentences.append(
            f"There is no verdict on {_names(summary, unmatched)}, as the curve is not shown to "
            "reach that accuracy."
        )
    groups = {"ahead": ahead, ABOVE: above, ON: on, BELOW: below}
    text, facts = _with_doubts(summary, sentences, rows, groups)
    return Message("lift", text, **facts, unmatched=unmatched)


def _with_doubts(
    summary: Summary, sentences: list[str], rows: Sequence[Any], by_verdict: dict[str, list[Any]]
) -> tuple[str, dict[str, Any]]:
    """A lift's finding and its values, with what speaks against the models that it praises."""
    name_of, names = summary.about.name_of, [row.algorithm for row in rows]
    if far := {name: ratio for name, ratio in summary.checks.far_ahead.items() if name in names}:
        times = listing([f"{name_of(name)} has {ratio:.1f} times" for name, ratio in far.items()])
        sentences.append(
            f"But {times} the reference's NDCG. A model that uses time or order can reach that, "
            "and so does one that was fitted on the test pairs too, whose lift means nothing."
        )
    if unseen := {row.algorithm: row.lift for row in rows if row.verdict == NEEDS_CATALOGUE}:
        sentences.append(
            f"The lead of {_names(summary, list(unseen))} rests on items unseen "
            "in train, and so does not count: the only such items known here are those that test "
            "users took, which flatters a model that is limited to them. Let it rank all items "
            "that could be recommended, and give those with --catalogue FILE (`catalogue` in a "
            "config or in Python)."
        )
    praised = [row for key, own in by_verdict.items() if key != BELOW for row in own[:MAX_NAMED]]
    sentences += [text for row in praised for text in _outdone(summary, row.algorithm)]
    lifts = {key: {row.algorithm: row.lift for row in own} for key, own in by_verdict.items()}
    return " ".join(sentences), {**lifts, "far_ahead": far, "needs_catalogue": unseen}


def _across(summaries: Sequence[Summary]) -> str:
    """One finding on many data sets."""
    parts, outdone = [], []
    for summary in summaries:
        above, not_above = _lying(summary, AHEAD, ABOVE), _lying(summary, ON, BELOW)
        who = _names(summary, above) if above else "no model" if not_above else "no verdict"
        parts.append(f"{who} on {summary.label}")
        outdone += [
            f"On {summary.label}, {text}" for one in above for text in _outdone(summary, one)
        ]
    text = f"Above the reference curve: {'; '.join(parts)}."
    return " ".join([text, *outdone])


def _leader(summary: Summary, metric: str) -> Message | None:
    comparison, k, name_of = summary.comparison, summary.k, summary.about.name_of
    values, title = comparison.values(metric, k), title_of(summary, metric)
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
            + " Two seeds can show only a very large gap, so run more." * (summary.n_seeds == 2)
        )
        return Message("no-leader", text, **facts, level_with=level)
    text = (
        f"{name_of(best)} has the best {title}, "
        f"{number(values[best])}, significantly ahead of {name_of(others[0])} "
        f"({number(values[others[0]])})."
    )
    is_less_accurate = any(
        comparison.beats(name, best, "ndcg", k) for name in others if metric == "spade"
    )
    if is_less_accurate and best in _lying(summary, ON, BELOW):
        text += " It is less accurate, though, and at that accuracy it does not beat the reference."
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
