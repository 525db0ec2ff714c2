"""A team can gate on the coverages, which have one value for all users."""

import pandas as pd
import pytest
from support import build

from spade_eval import evaluate

USERS = [f"v{n}" for n in range(400)]
# Both hit every user at rank 1. The old lists show a, c, d and e, and the new ones a and b.
OLD = {user: "a" + "cdec"[n % 4] for n, user in enumerate(USERS)}


@pytest.mark.parametrize(
    ("metric", "tolerance", "change", "verdict"),
    [
        ("coverage", 0.49, -1 / 2, "fail"),
        ("coverage", 0.5, -1 / 2, "pass"),
        ("long_tail_coverage", 0.5, -2 / 3, "fail"),
    ],
)
def test_the_loss_is_compared_with_the_tolerance_as_it_is(metric, tolerance, change, verdict):
    result = evaluate(
        train=build.frame(build.EXAMPLE),
        history=build.frame({}),
        test=build.frame(dict.fromkeys(USERS, "a")),
        groups=pd.DataFrame({"user": USERS, "group": ["even", "odd"] * 200}),
        recs={"old": build.ranked(OLD), "new": build.ranked(dict.fromkeys(USERS, "ab"))},
        **{"k": 2, "metrics": ["ndcg"], "checks": False, "tolerance": {metric: tolerance}},
        gate="old",
        gate_on=["ndcg", metric],
    )
    assert result.verdicts == {"new": verdict}
    assert result.gate.set_index("metric").change[metric] == pytest.approx(change)
    assert set(result.summary.gate.groups.metric) == {"ndcg"}
