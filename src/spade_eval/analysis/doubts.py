"""The gate never passes on lists or on a comparison that it has reason to doubt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from spade_eval.analysis.gate import Overlap, Terms, run_gate
from spade_eval.analysis.per_user import PerUserValues, joined
from spade_eval.analysis.scorer import Diagnostics
from spade_eval.analysis.summary import FAIL, INCONCLUSIVE, PASS, Gate, Summary
from spade_eval.core.repairs import REPEATS

TOO_ACCURATE = 2
"""On a split by time, so many times the NDCG of baseline and reference suggests a leak."""


def gate_with_doubts(
    summary: Summary, terms: Terms, values: PerUserValues, seeds: Sequence[Diagnostics]
) -> Gate:
    curves, groups = [one.curve for one in seeds if one.curve], [dict(one.groups) for one in seeds]
    gate = run_gate(terms, values, [one.overlaps for one in seeds], curves, groups)
    again = {r: run_gate(*own, curves, groups) for r, own in _as_served(terms, values, seeds)}
    decisions, tables = {}, []
    for name, decision in gate.decisions.items():
        differing = {
            repair: own.decisions[name].verdict
            for repair, own in again.items()
            if name in own.decisions and own.decisions[name].verdict != decision.verdict
        }
        for repair in differing:
            tables.append(again[repair].tests.query("algorithm == @name").assign(repair=repair))
        warned = _warned_of(summary, [name, terms.baseline])
        ratio = _far_ahead(summary, name, terms.baseline, seeds)
        is_open = differing or (decision.verdict != FAIL and (warned or ratio))
        decisions[name] = replace(
            decision,
            verdict=INCONCLUSIVE if is_open else decision.verdict,
            doubted=bool(differing or warned or ratio),
            warnings=warned,
            times_the_reference=ratio,
            as_served=differing,
        )
    of_rows = [decisions[name] for name in gate.tests.algorithm]
    tests = gate.tests.assign(
        doubted=[one.doubted for one in of_rows], passed=[one.verdict == PASS for one in of_rows]
    )
    as_served = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return replace(gate, decisions=decisions, tests=tests, as_served=as_served)


def _warned_of(summary: Summary, names: list[str]) -> dict[str, list[str]]:
    """By algorithm, the codes of the checks' warnings about its lists."""
    warnings = summary.warnings_on_input
    codes = {n: [w.code for w in warnings if w.values.get("algorithm") == n] for n in names}
    return {name: list(dict.fromkeys(own)) for name, own in codes.items() if own}


def _far_ahead(summary: Summary, name: str, baseline: str, seeds: Sequence[Diagnostics]) -> float:
    """The candidate's NDCG over the reference's, if that is too good to be true, and else 0.

    On a random split, the checks warn of a smaller lead.
    """
    if summary.lift.empty or name not in seeds[0].given or all(s.is_random_split for s in seeds):
        return 0.0
    ndcg, reference = summary.lift.set_index("algorithm").ndcg, summary.curve.ndcg.max()
    is_ahead = ndcg[name] > TOO_ACCURATE * max(ndcg[baseline], reference)
    return float(ndcg[name] / reference) if is_ahead and reference > 0 else 0.0


def _as_served(
    terms: Terms, values: PerUserValues, seeds: Sequence[Diagnostics]
) -> Iterator[tuple[str, tuple[Terms, PerUserValues, list[dict[str, Overlap]]]]]:
    """For each repair that matters, what the gate is given with that repair undone."""
    names = [terms.baseline, *terms.candidates]
    for repair in dict.fromkeys(repair for one in seeds for repair in one.as_served):
        users, by_seed, overlaps, affected = [], [], [], set()
        for seed, one in enumerate(seeds):
            if own := one.as_served.get(repair):
                users.append(own.users)
                by_seed.append(own.values)
                overlaps.append({n: _again(o, own.overlaps[n]) for n, o in one.overlaps.items()})
                affected |= set(own.candidates)
            else:
                users.append(values.panel.by_seed[seed])
                by_seed.append(
                    {n: {m: v[seed] for m, v in values.values[n].items()} for n in names}
                )
                overlaps.append(one.overlaps)
        # The lift is of the new items, whether or not repeats count.
        new_items = values.for_lift if repair == REPEATS else values.new_items
        served = replace(joined(users, by_seed), new_items=new_items)
        some = replace(terms, candidates=[name for name in terms.candidates if name in affected])
        yield repair, (some, served, overlaps)


def _again(first: Overlap, served: Overlap) -> Overlap:
    """Who lost their list is as before, as our own models have none for the users who come back."""
    return replace(first, equal=served.equal, changed_hits=served.changed_hits)
