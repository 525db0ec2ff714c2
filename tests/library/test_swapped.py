import numpy as np
import pytest
from support import build, literal

from spade_eval import SpadeOptions
from spade_eval.core.lists import Lists
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists


@pytest.mark.parametrize("seed", range(6))
def test_the_control_equals_its_literal_definition_whatever_the_options(seed):
    rng = np.random.default_rng(seed)
    train = {f"t{u}": rng.choice(list("abcdefghi"), 3, replace=False) for u in range(12)}
    train["alone"] = "y"
    drawn = {f"v{u}": list(rng.permutation(list("abcdefghiz"))) for u in range(8)}
    history = {user: own[:3] for user, own in drawn.items()} | {"v2": [], "v5": ["y"]}
    test = {user: own[3:7] for user, own in drawn.items()}
    lists = {user: own[5:9] for user, own in drawn.items()}
    catalogue = literal.catalogue_of(train, history, test)
    ranked = Lists(np.array([[catalogue.index(item) for item in own] for own in lists.values()]))
    options = SpadeOptions(alpha=7, aggregate="sum", weight=0.9)
    context = Context(build.split(train, history, test), options=options, seed=seed)
    found = score_lists(context, ranked, ["spade", "spade_swapped"]).per_user
    order = [f"v{u}" for u in np.random.default_rng([seed, 7]).permutation(8)]
    for k in (1, 4):
        hits = {user: set(lists[user][:k]) & set(test[user]) for user in test}
        expected = literal.swapped_spade(literal.Counts(train), catalogue, history, hits, order)
        np.testing.assert_allclose(
            found["spade_swapped"][:, k - 1], [expected[user] for user in test], atol=1e-8
        )
    assert np.array_equal(np.isnan(found["spade"]), np.isnan(found["spade_swapped"]))


def test_the_control_comes_on_request_and_needs_two_planes():
    given = {"test": {"v": "b", "w": "b"}, "lists": {"v": "b"}, "history": {"v": "e"}, "k": 1}
    assert "spade_swapped" not in build.score(**given).scores["m"].info
    scores = build.score(**given, metrics=["spade_swapped"]).scores["m"]
    assert scores.not_computed == {"spade_swapped": "it needs two users with a plane"}
