"""The main metrics for each of the groups that the user defined."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from spade_eval.analysis.lift import has_curve, lift_table
from spade_eval.analysis.resampling import MODELS, Totals, estimates, resample, users_in


def segment_table(by_seed: Sequence[Mapping[str, Totals]]) -> pd.DataFrame:
    """group, algorithm, metric, value, ci_low, ci_high, n_users. Each group has its own curve."""
    parts = []
    for group in dict.fromkeys(name for groups in by_seed for name in groups):
        seeds = [groups[group] for groups in by_seed if group in groups]
        samples = resample(seeds)
        table = estimates(seeds, samples, MODELS)
        # Resampling one user finds no spread, which is not to say that there is none.
        table.loc[table.n_users < 2, ["ci_low", "ci_high"]] = np.nan
        if has_curve(samples):
            lift = lift_table(seeds, samples).rename(columns={"spade_lift": "value"})
            lift = lift.assign(metric="spade_lift", n_users=users_in(seeds, "spade"))
            table = pd.concat([table, lift[table.columns]]).dropna(subset="value")
        parts.append(table.assign(group=group)[["group", *table.columns]])
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
