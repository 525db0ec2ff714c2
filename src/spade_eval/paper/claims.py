"""The paper's four claims, judged on this run's numbers."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.paper.reproduction import DEFINED, NO_VERDICT, NOT_RUN, READINGS, UNDECIDED
from spade_eval.report.document import listing

Models = Mapping[str, Mapping[str, Any]]
COLUMNS = ["claim", "dataset", "verdict", "evidence"]
"""Of the file. The frame also has the two parts of `dataset`, `name` and `reading`."""
HOLDS, IN_PART, FAILS = "holds", "holds in part", "fails"
NOT_APPLICABLE = "not applicable"
BASELINES, SERIOUS = ("popularity", "random"), ("ease", "slim", "itemknn")
CLAIMS = {
    1: "Random and Popularity are at the bottom of SPADE.",
    2: "Metrics that ignore relevance put Random level with or above serious models.",
    3: "Unsmoothed PMI is anti-correlated with popularity; NPMI is correlated, and its front "
    "collapses.",
    4: "Two ML-1M users' held-out films, from genres rare in their profiles, lie far from the "
    "front.",
}
COVERAGE = (
    "Claims 1 and 2 are judged on the paper's models and on their tuned forms. Where neither was "
    "run, a variant of the model stands in, unless it is re-ranked. A verdict that a missing "
    "model or metric could change says what it is without."
)
RULES = {
    1: "It holds if each of EASE, SLIM and ItemKNN is significantly above both baselines, and "
    "fails if one is significantly below either. A row that names spade_fitted (a fitted variant) "
    "or spade_swapped (a control) judges the claim on that metric, which is not SPADE.",
    2: "It holds for a metric (Novelty, Primitivity, co-occurrence) if no serious model is "
    "significantly above Random.",
    3: "Its parts are the signs of the two mean per-user correlations, and an NPMI front at most "
    "half the size of the unsmoothed one.",
    4: "Its parts, per film, are being the farthest held-out item (second film: in the farthest "
    "tenth) in most seeds, and lying within 0.01 in popularity and 0.1 in similarity of the "
    "paper's point.",
}


class Verdict(NamedTuple):
    verdict: str
    evidence: str


def _of_parts(parts: Sequence[tuple[bool, str]]) -> Verdict:
    held = [holds for holds, _ in parts]
    verdict = HOLDS if all(held) else IN_PART if any(held) else FAILS
    return Verdict(
        verdict, "; ".join(f"{text} ({'yes' if holds else 'no'})" for holds, text in parts)
    )


def _playing(
    roles: Sequence[str], algorithms: Collection[str], models: Models
) -> tuple[list[str], list[str]]:
    """The algorithms that stand for these models of the paper, and the models left with none."""
    found, lacking = [], []
    plain = [name for name in algorithms if not models.get(name, {}).get("reranked")]
    for role in roles:
        own = [name for name in plain if name.removesuffix("_tuned") == role] or [
            name for name in plain if models.get(name, {}).get("class", "").lower() == role
        ]
        found += own
        lacking += [] if own else [role]
    return found, lacking


def _without(verdict: str, lacking: list[str]) -> str:
    return f"{verdict} (without {listing(lacking)})" if lacking else verdict


def baselines_at_bottom(
    comparison: Comparison,
    k: int,
    serious: Sequence[str] | None = None,
    models: Models | None = None,
    reading: str = DEFINED,
) -> Verdict:
    """Claim 1. `serious` names the very algorithms to judge, in place of those of COVERAGE."""
    values = comparison.values(reading, k)
    above, no_model = _playing(SERIOUS, values, models or {})
    if serious is not None:
        above = [name for name in serious if name in values]
    baselines, no_baseline = _playing(BASELINES, values, models or {})
    pairs = list(product(above, baselines))
    if not pairs:
        return Verdict(NOT_RUN, f"needs SPADE@{k} of a baseline and a serious model")
    order = f"{'SPADE' if reading == DEFINED else reading}@{k}: " + ", ".join(
        f"{name} {value:.4f}" for name, value in values.items() if name in (*above, *baselines)
    )
    if below := [
        f"{m} is significantly below {b}" for m, b in pairs if comparison.beats(b, m, reading, k)
    ]:
        return Verdict(FAILS, "; ".join([order, *below]))
    level = [
        f"{m} is not significantly above {b}"
        for m, b in pairs
        if not comparison.beats(m, b, reading, k)
    ]
    lacking = no_model + no_baseline
    covers = [f"covers only {listing(above)} against {listing(baselines)}"] if lacking else []
    verdict = _without(UNDECIDED if level else HOLDS, lacking)
    return Verdict(verdict, "; ".join([order, *level, *covers]))


def random_rewarded(comparison: Comparison, k: int, models: Models | None = None) -> Verdict:
    """Claim 2, on those of its three metrics that were computed."""
    parts, lacking, covered = [], [], []
    for metric in ("novelty", "primitivity", "cooccurrence"):
        values = comparison.values(metric, k)
        serious, no_model = _playing(SERIOUS, values, models or {})
        randoms, _ = _playing(["random"], values, models or {})
        if not serious or not randoms:
            lacking.append(metric)
            continue
        lacking += no_model
        covered += serious
        random, best = randoms[0], next(name for name in values if name in serious)
        holds = not any(comparison.beats(name, random, metric, k) for name in serious)
        text = f"{metric}: {random} {values[random]:.3f}, best serious {best} {values[best]:.3f}"
        parts.append((holds, text))
    if not parts:
        return Verdict(
            NOT_RUN, f"needs one of its metrics at K = {k}, of random and a serious model"
        )
    verdict, evidence = _of_parts(parts)
    if lacking:
        evidence += f"; covers only {listing(list(dict.fromkeys(covered)))}"
    return Verdict(_without(verdict, list(dict.fromkeys(lacking))), evidence)


def normalisation_collapses_front(ablation: pd.DataFrame) -> Verdict:
    mean = ablation.groupby("similarity")[["correlation", "front_size"]].mean()
    raw, smoothed, npmi = (mean.loc[name] for name in ("unsmoothed PMI", "smoothed PMI", "NPMI"))
    shrinks = f"the front goes from {raw.front_size:.1f} to {npmi.front_size:.1f} points"
    parts = [
        (raw.correlation < 0, f"unsmoothed PMI has r = {raw.correlation:+.2f}"),
        (npmi.correlation > 0, f"NPMI has r = {npmi.correlation:+.2f}"),
        (npmi.front_size <= raw.front_size / 2, shrinks),
    ]
    verdict, evidence = _of_parts(parts)
    beside = (
        f"smoothed PMI has r = {smoothed.correlation:+.2f} and {smoothed.front_size:.1f} points"
    )
    return Verdict(verdict, f"{evidence}; {beside}")


def case_studies_far(cases: pd.DataFrame, published: Sequence[Mapping[str, Any]]) -> Verdict:
    parts = []
    for case in published:
        rows = cases[(cases.user == case["user"]) & (cases.item == case["item"])]
        rows = rows.dropna(subset="place").drop_duplicates("seed")
        if rows.empty:
            return Verdict(
                NOT_RUN, f"user {case['user']} with item {case['item']} has no plane in this run"
            )
        limit = 1 if case["farthest"] else (rows.n_held_out / 10).clip(lower=1)
        far, x, y = int((rows.place <= limit).sum()), rows.popularity.mean(), rows.similarity.mean()
        where = "farthest" if case["farthest"] else "in the farthest tenth"
        ranked = f"{rows.title.iloc[0]} is {where} in {far} of {len(rows)} seeds"
        their_x, their_y = case["popularity"], case["similarity"]
        placed = f"it lies at {x:.3f}, {y:.2f} against the paper's {their_x}, {their_y}"
        is_near = abs(x - their_x) <= 0.01 and abs(y - their_y) <= 0.1
        parts += [(2 * far > len(rows), ranked), (is_near, placed)]
    return _of_parts(parts)


def claims_table(
    published: Mapping[str, Any],
    comparisons: Mapping[str, Comparison],
    ablations: Mapping[str, pd.DataFrame],
    cases: Mapping[str, pd.DataFrame],
    departed: Mapping[str, list[str]],
    left_out: Mapping[str, str],
    models: Mapping[str, Models] | None = None,
) -> pd.DataFrame:
    """A row for each claim and data set, and for claim 1 under each other reading that was run.

    Every mapping but `published` is by data set.
    """
    k, rows = published["k"], []
    for dataset in dict.fromkeys([*comparisons, *published["datasets"], *left_out]):
        stated = published["datasets"].get(dataset, {}).get("case_studies")
        absent = Verdict(NOT_RUN, left_out.get(dataset, "not in `datasets`"))
        verdicts = {(number, DEFINED): absent for number in CLAIMS}
        if comparison := comparisons.get(dataset):
            settings = (models or {}).get(dataset)
            for reading in READINGS:
                if reading == DEFINED or comparison.values(reading, k):
                    verdicts[1, reading] = baselines_at_bottom(
                        comparison, k, None, settings, reading
                    )
            verdicts[2, DEFINED] = random_rewarded(comparison, k, settings)
            verdicts[3, DEFINED] = Verdict(NOT_RUN, "the ablation was not run")
            if dataset in ablations:
                verdicts[3, DEFINED] = normalisation_collapses_front(ablations[dataset])
            verdicts[4, DEFINED] = Verdict(NOT_RUN, "no `case_studies` were run")
        if not stated:
            verdicts[4, DEFINED] = Verdict(NOT_APPLICABLE, "the case studies are on ML-1M")
        elif comparison and dataset in cases:
            verdicts[4, DEFINED] = case_studies_far(cases[dataset], stated)
        for (number, reading), (verdict, evidence) in verdicts.items():
            if departed.get(dataset) and verdict not in (NOT_RUN, NOT_APPLICABLE):
                reasons = "; ".join(departed[dataset])
                verdict, evidence = NO_VERDICT, f"not the paper's setting ({reasons}). {evidence}"
            # Only SPADE as defined has the plain name.
            named = dataset if reading == DEFINED else f"{dataset} ({reading})"
            rows.append((number, named, verdict, evidence, dataset, reading))
    table = pd.DataFrame(rows, columns=[*COLUMNS, "name", "reading"])
    return table.sort_values("claim", kind="stable").reset_index(drop=True)
