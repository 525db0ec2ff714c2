"""What changed, beside the gate."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import build
from support.messages import codes, said

from spade_eval import evaluate
from spade_eval.analysis.exposure import Exposure, mean_exposure
from spade_eval.core.objects import read_object, write_object
from spade_eval.report.terminal import closing_lines

USERS = [f"v{n}" for n in range(400)]
TITLES = pd.DataFrame({"item": list("abcdef"), "title": [f"Film {i}" for i in "ABCDEF"]})
# Both hit every user at rank 1. The old lists go on to show c, d and e, and the new ones only b.
WIDE = {user: "a" + "cdec"[n % 4] for n, user in enumerate(USERS)}
NARROW = dict.fromkeys(USERS, "ab")


def gated(old, new, test=None, train=build.EXAMPLE, history=None, **options):
    return evaluate(
        train=build.frame(train),
        history=build.frame(history or {}),
        test=build.frame(test or dict.fromkeys(old, "a")),
        recs={"old": build.ranked(old), "new": build.ranked(new)},
        **{"k": 2, "metrics": ["ndcg"], "gate_on": ["ndcg"], "checks": False} | options,
        gate="old",
    )


def test_halved_coverage_passes_with_a_finding_next_to_the_verdict():
    result = gated(WIDE, NARROW, titles=TITLES)
    assert result.passed
    assert codes(result, "finding")[:3] == ["gate-passed", "narrower-lists", "what-changed"]
    assert said(result, "narrower-lists")[0]["changes"] == {"coverage": -0.5}
    assert result.exposure.set_index("metric").value.to_dict() == {
        "top_k_differs": 0.5,
        "coverage": 2 / 6,
        "long_tail_coverage": 1 / 5,
        "long_tail_share": 0.5,
        "average_popularity": 5,
    }
    changes = list(result.item_exposure[["title", "change"]].itertuples(False, None))
    expected = zip("BADEC", [1, 0, -0.25, -0.25, -0.5], strict=True)
    assert changes == [(f"Film {letter}", change) for letter, change in expected]
    for text in (repr(result), closing_lines([result.summary])):
        assert all(word in " ".join(text.split()) for word in ("Film B", "Film C", "-50%"))


@pytest.mark.parametrize(("new", "differs"), [(WIDE, 0.5), (dict.fromkeys(USERS, "ba"), 0)])
def test_wider_or_reordered_lists_are_not_called_narrower(new, differs):
    result = gated(NARROW, new)
    assert said(result, "narrower-lists") == []
    assert said(result, "what-changed")[0]["top_k_differs"] == differs


def test_a_loss_of_the_long_tail_is_found_at_the_same_coverage():
    old, new = ({u: "a" if n < cut else "f" for n, u in enumerate(USERS)} for cut in (200, 350))
    assert said(gated(old, new, k=1), "narrower-lists")[0]["changes"] == {"long_tail_share": -0.75}


def test_items_outside_the_catalogue_are_compared_by_id():
    result = gated({"v": "abcxy"}, {"v": "abcyz"}, k=5)
    assert said(result, "what-changed")[0]["top_k_differs"] == 1 / 5
    changed = result.item_exposure.query("change != 0")
    assert dict(zip(changed["item"], changed.change, strict=True)) == {"z": 1, "x": -1}


@settings(max_examples=20)
@given(build.worlds(), st.randoms(use_true_random=False))
def test_it_equals_brute_force_with_short_and_missing_lists(world, random):
    train, history, test, old = world
    new = {u: random.sample(own, random.randint(u == "v0", len(own))) for u, own in old.items()}
    result = gated(old, new, test, train, history, k=4, table_k=2)
    tops = [(set(old[user][:2]), set(new[user][:2])) for user in test]
    differs = sum(max(len(a - b), len(b - a)) for a, b in tops)
    places = sum(max(len(a), len(b)) for a, b in tops)
    assert said(result, "what-changed")[0]["top_k_differs"] == differs / places
    for side, column in enumerate(("baseline_value", "value")):
        shown = pd.Series([item for pair in tops for item in pair[side]]).value_counts() / len(test)
        found = result.item_exposure.set_index("item")[column]
        assert found[found > 0].to_dict() == shown.to_dict()


def test_seeds_count_equally_and_an_item_that_one_never_lists_is_0_there(tmp_path):
    results = gated(WIDE, NARROW), gated({"v": "af"}, {"v": "ab"})
    seeds = [
        Exposure(*(table.drop(columns="change") for table in (one.exposure, one.item_exposure)))
        for one in results
    ]
    write_object(tmp_path / "seeds.zip", seeds)
    overall, by_item = mean_exposure(read_object(tmp_path / "seeds.zip"))
    coverage = overall.set_index("metric").loc["coverage"]
    assert [coverage.baseline_value, coverage.change] == pytest.approx([3 / 6, -1 / 3])
    expected = {"b": 1, "a": 0, "d": -0.125, "e": -0.125, "c": -0.25, "f": -0.5}
    assert list(by_item.set_index("item").change.items()) == list(expected.items())
