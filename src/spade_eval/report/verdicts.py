"""The gate's verdict on each candidate: one plain line, and then its reasons and what to do."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.analysis.summary import FAIL, INCONCLUSIVE, LIFT, PASS, Gate, Summary
from spade_eval.core.repairs import EXCLUDED, REPEATS
from spade_eval.report.document import listing
from spade_eval.report.gate import group_name, interval_text, percent, tolerance_text
from spade_eval.report.tables import title_of
from spade_eval.runtime.errors import counted
from spade_eval.runtime.messages import Message

VERBS = {
    PASS: Message("gate-passed", "passes"),
    FAIL: Message("gate-failed", "fails"),
    INCONCLUSIVE: Message("gate-inconclusive", "is inconclusive"),
}
# For each repair: how it bears on the verdict, how it is undone, and what settles the matter.
REPAIRS = {
    REPEATS: (
        "The verdict depends on whether repeats count.",
        "With repeats, as the lists are served",
        "If you serve users their own items, use --repeats (`repeats` in a config or in Python). "
        "If you do not, take those out of the lists.",
    ),
    EXCLUDED: (
        "The verdict depends on the excluded items, which were removed from its lists.",
        "With those as misses, as the lists are served",
        "If they are filtered out in service, take them out of the lists too. If they are not, "
        "leave out --exclude.",
    ),
}
QUALITIES = {"ndcg": "accurate", "spade": "serendipitous", LIFT: "serendipitous for its accuracy"}
PLAIN_TITLES = {"ndcg": "accuracy (NDCG)", "spade": "serendipity (SPADE)"}


def verdicts(summary: Summary, labelled: bool = False) -> list[Message]:
    """For each candidate. The text starts with its `headline`, which may name the data set."""
    if (gate := summary.gate) is None:
        return []
    found = []
    for name, decision in gate.decisions.items():
        headline = f"{summary.label}: " * labelled + _headline(summary, gate, name)
        tests = gate.tests[gate.tests.algorithm == name]
        found.append(
            VERBS[decision.verdict].reworded(
                " ".join([headline, *_reasons(summary, gate, name)]),
                headline=headline,
                algorithm=name,
                baseline=gate.baseline,
                changes=dict(zip(tests.metric, tests.change, strict=True)),
                **asdict(decision),
            )
        )
    return found


def verdict_count(found: Sequence[Message]) -> list[str]:
    """One line, if there are more than two verdicts."""
    counts, plurals = Counter(one.values["verdict"] for one in found), ("pass", "fail", "are")
    parts = [
        f"{n} {VERBS[verdict] if n == 1 else plural + f' {verdict}' * (plural == 'are')}"
        for verdict, plural in zip(VERBS, plurals, strict=True)
        if (n := counts[verdict])
    ]
    return [f"Of {len(found)} candidates, {listing(parts)}."] if len(found) > 2 else []


def _headline(summary: Summary, gate: Gate, name: str) -> str:
    decision, tests = gate.decisions[name], gate.tests[gate.tests.algorithm == name]
    who, baseline = (summary.about.name_of(one) for one in (name, gate.baseline))
    if decision.verdict == PASS:
        gains = [_compared(summary, r.metric, r.change) for r in tests.itertuples() if r.ci_low > 0]
        why = (
            f"it is {listing(gains)} than"
            if gains
            else "it loses no more than you tolerate against"
        )
        return f"You can ship {who}: {why} {baseline}."
    if decision.verdict == INCONCLUSIVE:
        return f"Do not ship {who} yet: {_why_open(summary, gate, name)}."
    in_groups = gate.groups[gate.groups.fails & (gate.groups.algorithm == name)]
    if tests.worse.any():
        why = f"it is {_losses(summary, tests)} than {baseline}"
    elif len(in_groups):
        worst = in_groups.iloc[0]
        loss = _compared(summary, worst.metric, worst.change)
        why = f"it is {loss} for {group_names([worst.group])}"
    else:
        why = f"it has no list for users whom {baseline} serves"
    return f"Do not ship {who}: {why}."


def _why_open(summary: Summary, gate: Gate, name: str) -> str:
    decision, tests = gate.decisions[name], gate.tests[gate.tests.algorithm == name]
    name_of = summary.about.name_of
    if decision.times_the_reference or "too-accurate" in decision.warnings.get(name, ()):
        return "it is so accurate that it may have been fitted on the test data"
    if decision.warnings:
        return f"the lists of {listing(list(map(name_of, decision.warnings)))} look wrong"
    if decision.as_served:
        if losses := _losses(summary, gate.as_served[gate.as_served.algorithm == name]):
            return f"as its lists are served, it is {losses} than {name_of(gate.baseline)}"
        return "its verdict depends on items that were removed from the lists"
    rows = tests[tests.verdict == INCONCLUSIVE]
    if rows.smallest_tolerance.isna().any():
        return "there are too few test users, or too few of them with a hit"
    worst = [_compared(summary, row.metric, row.ci_low) for row in rows.itertuples()]
    return f"it may be up to {listing(worst)} than {name_of(gate.baseline)}"


def _losses(summary: Summary, tests: pd.DataFrame) -> str:
    rows = tests[tests.worse].itertuples()
    return listing([_compared(summary, row.metric, row.change) for row in rows])


def _compared(summary: Summary, metric: str, change: float) -> str:
    """As in "12% less accurate"."""
    if metric in QUALITIES:
        return f"{_size(change)} {'more' if change > 0 else 'less'} {QUALITIES[metric]}"
    return f"{_size(change)} {'higher' if change > 0 else 'lower'} in {title_of(summary, metric)}"


def _size(change: float) -> str:
    return percent(abs(change)).removeprefix("+")


def _change(summary: Summary, row: Any) -> str:
    title = PLAIN_TITLES.get(row.metric) or title_of(summary, row.metric)
    if pd.isna(row.ci_low):
        return f"{title}, for which the baseline has too few hits"
    interval = interval_text(row)
    return f"{title} {percent(row.change)}" + f" ({interval})" * bool(interval)


def group_names(names: Sequence[str]) -> str:
    quoted = list(map(group_name, names))
    kind = f"the group{'s' * (len(names) > 1)} " * all(one.endswith("'") for one in quoted)
    return kind + listing(quoted)


def _changes(summary: Summary, tests: pd.DataFrame, verdict: str) -> str:
    """Those that have this verdict."""
    rows = tests[tests.verdict == verdict].itertuples()
    return "; ".join(f"{_change(summary, r)}, where {tolerance_text(r)} is tolerated" for r in rows)


def _reasons(summary: Summary, gate: Gate, name: str) -> list[str]:
    decision, tests = gate.decisions[name], gate.tests[gate.tests.algorithm == name]
    reasons, changes = _doubts(summary, gate, name), _changes(summary, tests, decision.measured)
    if decision.as_served:
        changes = f": {changes}" * bool(changes)
        reasons.insert(1, f"As scored here, it {VERBS[decision.measured]}{changes}.")
    elif decision.measured == PASS:
        lead = "But for that, it would pass" if reasons else "It loses no more than is tolerated"
        reasons.append(f"{lead}: {changes}.")
    elif decision.measured == INCONCLUSIVE:
        reasons += _unsettled(summary, tests[tests.verdict == INCONCLUSIVE], decision.doubted)
    elif changes:
        reasons.insert(0, f"It loses more than is tolerated: {changes}.")
    if decision.groups:
        overall = "Over all users it would pass, but it" if (tests.verdict == PASS).all() else "It"
        reasons.append(f"{overall} loses more than is tolerated in {group_names(decision.groups)}.")
    if decision.unserved:
        reasons.append(f"It has no list for {decision.unserved:.1%} of the baseline's users.")
    elif decision.unserved_groups:
        reasons.append(
            f"It leaves users without a list in {group_names(decision.unserved_groups)}."
        )
    if decision.accuracy_gain and not decision.doubted:
        why = "More accurate lists are often more obvious"
        other = ", or --gate-on ndcg,lift to compare serendipity at the same accuracy"
        if summary.about.has_repeats:
            why, other = "A repeat earns no SPADE, and takes the place of a new item", ""
        reasons.append(
            f"It fails on SPADE alone, and is {_size(decision.accuracy_gain)} more accurate. "
            f"{why}. If you accept that, use --gate-on ndcg{other} (`gate_on` in a config or in "
            "Python)."
        )
    elif decision.verdict == FAIL and not (decision.unserved or decision.unserved_groups):
        baseline = summary.about.name_of(gate.baseline)
        reasons.append(f"Keep {baseline} or, if you can bear that loss, raise --tolerance.")
    if decision.unjudged and decision.verdict != FAIL:
        reasons.append(
            f"The gated metrics leave out {counted(decision.unjudged, 'test user')}, such as those "
            "with no usable history. Gate on NDCG too, to cover them all."
        )
    return reasons


def _unsettled(summary: Summary, tests: pd.DataFrame, is_doubted: bool) -> list[str]:
    if (fewest := tests.n_users.min()) < ENOUGH_USERS:
        cause = f"A pass takes {ENOUGH_USERS} users with a value, and there are {fewest}"
    else:
        cause = "A loss above the tolerance is neither shown nor ruled out"
    reasons = [f"{cause}: {_changes(summary, tests, INCONCLUSIVE)}."]
    if tests.smallest_tolerance.isna().any():
        reasons.append(
            "It takes more test users with a hit to settle it. If the baseline is not meant to "
            "score in this metric, choose others with --gate-on."
        )
    elif not is_doubted:
        # Rounded up, so that the figure can be given as it stands.
        needed = [
            f"{math.ceil(1000 * r.smallest_tolerance) / 10:g}% for {title_of(summary, r.metric)}"
            for r in tests.itertuples()
        ]
        reasons.append(
            f"It would pass with a tolerance of {listing(needed)}. Set that with --tolerance if "
            "you can bear such a loss, or test on more users."
        )
    return reasons


def _doubts(summary: Summary, gate: Gate, name: str) -> list[str]:
    """Each cause of doubt, with the setting that settles it."""
    decision, reasons = gate.decisions[name], []
    for repair, verdict in decision.as_served.items():
        cause, undone, remedy = REPAIRS[repair]
        tests = gate.as_served[
            (gate.as_served.algorithm == name) & (gate.as_served.repair == repair)
        ]
        changes = _changes(summary, tests, verdict)
        reasons += [
            cause,
            f"{undone}, it {VERBS[verdict]}{f': {changes}' * bool(changes)}.",
            remedy,
        ]
    for own in decision.warnings:
        reasons.append(f"See the warning about {summary.about.name_of(own)}.")
    if ratio := decision.times_the_reference:
        reasons.append(
            f"{'On new items, it' if summary.about.has_repeats else 'It'} has {ratio:.1f} times "
            "the NDCG of a strong reference model, and over twice the "
            "baseline's, as a model does that was fitted on test too. Fit it on train alone."
        )
    if (decision.warnings or ratio) and decision.verdict != FAIL:
        reasons.append(
            "If you have made sure that the lists are sound, --no-checks (`checks` in a config or "
            "in Python) lets the gate go by the numbers alone."
        )
    return reasons


def group_findings(summary: Summary) -> list[Message]:
    """For each candidate, every group in which it is significantly worse than the baseline."""
    if (gate := summary.gate) is None:
        return []
    name_of, found = summary.about.name_of, []
    for name, own in gate.groups[gate.groups.worse].groupby("algorithm", sort=False):
        groups = [
            f"{group_name(group)} ("
            + ", ".join(
                f"{title_of(summary, r.metric)} {percent(r.change)}" for r in rows.itertuples()
            )
            + ")"
            for group, rows in own.groupby("group", sort=False)
        ]
        text = (
            f"By group, {name_of(name)} is significantly worse than {name_of(gate.baseline)} in "
            f"{listing(groups)}."
        )
        changes = own[["group", "metric", "change"]].to_dict("records")
        found.append(Message("worse-in-groups", text, algorithm=name, changes=changes))
    return found
