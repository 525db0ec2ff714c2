import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from support import build, literal

from spade_eval import SpadeOptions
from spade_eval.analysis.explain import explain_user
from spade_eval.metrics.geometry import counted_on, full_planes, locate
from spade_eval.paper.ablation import SIMILARITIES, ablate
from spade_eval.runtime.parallel import limit_threads

OPTIONS = st.builds(
    SpadeOptions,
    alpha=st.sampled_from([0, 1, 2.5]),
    similarity=st.sampled_from(["ppmi", "npmi"]),
    statistics=st.sampled_from(["train", "history"]),
    weight=st.sampled_from([0.5, 0, 0.8, 1]),
)


def test_worked_example():
    split = build.split(build.EXAMPLE, {"v": "e"}, {"v": "bc"})
    points = explain_user(split, "v", {}, SpadeOptions()).points.set_index("item")
    assert list(points.index) == list("abcdf")
    assert list(points.popularity) == pytest.approx([1, 2 / 3, 1 / 2, 2 / 3, 1 / 3])
    assert list(points.similarity) == pytest.approx([0, 0, 0, 1, 0.732395], abs=1e-6)
    assert list(points.index[points.on_front]) == ["a", "d"]
    assert list(points.distance) == pytest.approx([0, 1 / 3, 1 / 2, 0, 0.427462], abs=1e-6)
    result = build.score({"v": "bc"}, {"v": "acb"}, history={"v": "e"}, k=3)
    assert [result.value("m", "spade", k) for k in (1, 2, 3)] == pytest.approx([0, 1 / 2, 5 / 12])


def check_against_brute_force(train, history, test, options):
    split = build.split(train, history, test)
    counts = literal.Counts(train if options.statistics == "train" else history)
    catalogue = literal.catalogue_of(train, history, test)
    planes = full_planes(counted_on(split, options), split.history, options)
    expected = []
    for row, user in enumerate(sorted(test)):
        points, front, distances = literal.plane(counts, catalogue, history[user], options)
        own = slice(*planes.fronts.starts[row : row + 2])
        found = np.column_stack([planes.fronts.x[own], planes.fronts.y[own]])
        np.testing.assert_allclose(found, sorted(front, reverse=True), atol=1e-8)
        columns = [catalogue.index(item) for item in distances]
        np.testing.assert_allclose(
            planes.distance[row, columns], list(distances.values()), atol=1e-8
        )
        has_plane = any(y for _, y in points.values())
        expected += [distances[item] if has_plane else np.nan for item in sorted(test[user])]
    np.testing.assert_allclose(locate(split, options).distance, expected, atol=1e-8)


@given(build.worlds(), OPTIONS)
def test_fronts_and_distances_equal_brute_force(world, options):
    check_against_brute_force(*world[:3], options)


def wide_world(n_items):
    rng = np.random.default_rng(1)
    chance = 1 / (np.arange(n_items) + 20)

    def draw(size):
        return [f"i{i}" for i in rng.choice(n_items, size, replace=False, p=chance / chance.sum())]

    tested = {f"v{user}": draw(9) for user in range(4)}
    history, test = (
        {user: own[part] for user, own in tested.items()} for part in (slice(6), slice(6, 9))
    )
    return {f"t{user}": draw(40) for user in range(40)}, history, test


def test_a_catalogue_of_several_tiles_equals_brute_force():
    check_against_brute_force(*wide_world(300), SpadeOptions())


def test_thread_count_changes_no_bit():
    train, history = build.random_matrix(300, 3000, 0.02), build.random_matrix(40, 3000, 0.02, 1)
    distances = []
    for threads in (1, 2, 5):
        with limit_threads(threads):
            distances.append(full_planes(train, history, SpadeOptions()).distance)
    assert all(np.array_equal(distances[0], other) for other in distances[1:])


def test_an_empty_history_has_the_most_popular_item_as_its_front():
    split = build.split(build.EXAMPLE, {}, {"v": "f"})
    planes = full_planes(split.train, csr_matrix(split.history), SpadeOptions())
    assert not planes.similarity.any()
    assert (list(planes.fronts.x), list(planes.fronts.y)) == ([1], [0])


def test_ablation_equals_numpy_correlations_and_brute_force_fronts():
    train, history, test = wide_world(100)
    counts, catalogue = literal.Counts(train), literal.catalogue_of(train, history, test)
    table = ablate(build.split(train, history, test)).set_index("similarity")
    for name, options in SIMILARITIES.items():
        planes = [literal.plane(counts, catalogue, own, options) for own in history.values()]
        correlations = [np.corrcoef(np.array(list(p[0].values())).T)[0, 1] for p in planes]
        assert table.correlation[name] == pytest.approx(np.mean(correlations))
        assert table.front_size[name] == np.mean([len(p[1]) for p in planes])
