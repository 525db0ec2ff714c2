"""How SPADE and serendipity move with the choices that their definitions leave open."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.lists import Lists
from spade_eval.metrics.options import CHOICES
from spade_eval.metrics.scores import Scores

COLUMNS = ["factor", "setting", "is_base", "algorithm", "metric", "value"]
ORDER = ["alpha", "weight", *CHOICES, "sample", "draw", "primitive"]
Row = tuple[str, str, bool, str, str, float]


def vary_options(
    scorer: SplitScorer,
    lists: Mapping[str, Lists],
    alphas: Sequence[float],
    weights: Sequence[float],
) -> Iterator[Row]:
    """One option at a time, around the configured ones."""
    base = scorer.context.options
    factors: dict[str, Sequence[object]] = {
        "alpha": sorted({*alphas, base.alpha}),
        "weight": sorted({*weights, base.weight}),
        **CHOICES,
    }
    for factor, settings in factors.items():
        for setting in settings:
            options = replace(base, **{factor: setting})  # type: ignore[arg-type]
            label = f"{setting:g}" if isinstance(setting, float) else str(setting)
            for name, one in lists.items():
                value = scorer.varied(options=options).values(one, ["spade"]).get("spade", math.nan)
                yield factor, label, options == base, name, "spade", value


def vary_primitive(
    scorer: SplitScorer,
    lists: Mapping[str, Lists],
    primitives: Mapping[str, Lists | Literal["category"]],
) -> Iterator[Row]:
    """The first primitive model is the configured one."""
    for number, (label, primitive) in enumerate(primitives.items()):
        for name, one in lists.items():
            values = scorer.varied(primitive=primitive).values(one, ["serendipity"])
            if "serendipity" in values:
                yield "primitive", label, number == 0, name, "serendipity", values["serendipity"]


def vary_sample(samples: Mapping[float, Mapping[str, Scores]], k: int) -> Iterator[Row]:
    for share, by_algorithm in sorted(samples.items()):
        for name, scores in by_algorithm.items():
            value = scores.at(k).get("spade", math.nan)
            yield "sample", f"{share:.0%}", share == 1, name, "spade", value


def agreement(scores: Sequence[Scores], k: int) -> pd.DataFrame:
    """Between each two measures: Kendall's tau over models, and Spearman's rho over single lists.

    Only lists with a hit count for rho. Without one all measures are 0, which is no agreement.
    """
    measures = [
        name
        for name, info in scores[0].info.items()
        if (name == "spade" or info.family == "serendipity")
        and all(name in s.per_user for s in scores)
    ]
    tables = [
        pd.DataFrame({m: s.per_user[m][:, k - 1] for m in (*measures, "ndcg")}) for s in scores
    ]
    by_model = pd.DataFrame([table.mean() for table in tables]).corr("kendall")
    by_list = pd.concat(tables).query("ndcg > 0").corr("spearman")
    both = pd.DataFrame({"model_tau": by_model.stack(), "list_rho": by_list.stack()})
    return both.rename_axis(["measure", "other"]).reset_index()


def _tau(a: pd.Series, b: pd.Series) -> float:
    return float(a.corr(b, method="kendall")) if len(a) > 1 else np.nan


def order_table(values: pd.DataFrame) -> pd.DataFrame:
    """Per setting: each model's mean, and Kendall's tau with the base order in the same seed.

    A draw is one seed of the base run, compared with the mean over all seeds.
    """
    rows, algorithms = [], values.algorithm.unique()
    for (factor, setting), part in values.groupby(["factor", "setting"], sort=False):
        wide = part.pivot(index="seed", columns="algorithm", values="value")
        base = values[(values.factor == factor) & values.is_base]
        reference = base.pivot(index="seed", columns="algorithm", values="value").reindex_like(wide)
        taus = pd.Series([_tau(wide.loc[seed], reference.loc[seed]) for seed in wide.index])
        rows.append((factor, setting, taus.mean(), taus.min(), *wide.mean().reindex(algorithms)))
    base = values[(values.factor == "alpha") & values.is_base]
    draws = base.pivot(index="seed", columns="algorithm", values="value")[algorithms]
    for seed, own in draws.iterrows():
        rows.append(("draw", str(seed), *[_tau(own, draws.mean())] * 2, *own))
    table = pd.DataFrame(
        rows, columns=["factor", "setting", "mean tau", "least tau", *draws.columns]
    )
    return table.sort_values("factor", key=lambda f: f.map(ORDER.index), kind="stable")
