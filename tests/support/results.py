"""Made-up scores, to feed the analysis."""

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.summary import About, Summary
from spade_eval.analysis.uncertainty import compare
from spade_eval.metrics.scores import MetricInfo, Scores


def scores(users, **per_user):
    values = {name: np.asarray(v, float).reshape(len(users), -1) for name, v in per_user.items()}
    info = {name: MetricInfo(name, "spade", True) for name in values}
    k = next(iter(values.values())).shape[1]
    return Scores(pa.array([f"{user:05}" for user in users]), k, info, values, {}, {}, [])


def noisy_scores(means, noise=0.01, users=400, k=10):
    """From {metric: {algorithm: mean}}: each algorithm's scores, the same at every K."""
    rng = np.random.default_rng(0)

    def around(mean):
        spread = rng.normal(0, noise, (users, 1))
        return np.tile(mean + spread - spread.mean(), k)

    algorithms = next(iter(means.values()))
    return {
        a: scores(range(users), **{m: around(own[a]) for m, own in means.items()})
        for a in algorithms
    }


def comparison(means, **options):
    return compare({name: [own] for name, own in noisy_scores(means, **options).items()}, [1])


def summary(name, means, raw=None, **options):
    sizes = pd.DataFrame([{"step": "raw", **(raw or {"users": 1, "items": 1, "interactions": 1})}])
    return Summary(About(name, name, 10), comparison(means, **options), [], sizes)
