"""Paths that exist for speed give what the plain computation gives."""

import numpy as np
import pyarrow as pa
import pytest
from support.build import random_matrix

from spade_eval.analysis.resampling import MANY_HITS, Panel
from spade_eval.core.pairs import entry_of
from spade_eval.metrics.gram import gram
from spade_eval.metrics.lookup import hits_in
from spade_eval.metrics.scores import SpilledColumns
from spade_eval.models.userknn import UserKNN


@pytest.mark.parametrize("density", [0.01, 0.3])
def test_counts_equal_the_product_whether_mirrored_or_counted_whole(density):
    train = random_matrix(80, 300, density)
    product = (train.T @ train).toarray()
    np.testing.assert_equal(gram(train, np.uint32), product)
    np.testing.assert_equal(gram(train, np.uint32, upper=True), np.triu(product))


def test_userknn_sums_the_exact_cosines_of_the_nearest_users():
    train, history = random_matrix(120, 40, 0.2), random_matrix(15, 40, 0.2, seed=1)
    theirs, own = train.toarray().astype(float), history.toarray().astype(float)
    cosines = own @ theirs.T / np.sqrt(np.outer(own.sum(axis=1), theirs.sum(axis=1)).clip(1))
    farther = np.argsort(-cosines.round(9), kind="stable")[:, 7:]
    np.put_along_axis(cosines, farther, 0, axis=1)
    scores = UserKNN(neighbours=7).fit(train).score(history)
    np.testing.assert_allclose(scores, cosines @ theirs, rtol=1e-13)


@pytest.mark.parametrize("place", [slice(None, MANY_HITS), slice(-MANY_HITS, None)])
def test_only_a_column_with_few_hits_is_widened_wherever_the_hits_are(place):
    panel, values = Panel([pa.array(f"{user:05}" for user in range(12_000))]), np.zeros((12_000, 2))
    values[place] = 1
    np.testing.assert_equal(panel.widened([values]), panel.resample([values]))
    values[place][0, 1] = 0
    is_same = (panel.widened([values]) == panel.resample([values])).all(axis=1)
    assert is_same.tolist() == [True, False]


def test_changing_values_that_were_read_from_the_temporary_file_leaves_it_as_it_is():
    columns, values = SpilledColumns(["a", "b"], (3, 2)), np.arange(6.0).reshape(3, 2)
    columns.write("a", 0, -values)
    columns.write("b", 0, values)
    columns["b"][:] = 9
    np.testing.assert_equal(columns["b"], values)
    np.testing.assert_equal(columns["a"], -values)


def test_hits_by_table_are_those_of_a_search_with_padding_and_unknown_items():
    test, items = random_matrix(50, 30, 0.1), np.random.default_rng(0).integers(-1, 35, (50, 12))
    searched = entry_of(test, np.arange(50)[:, None], items)
    users, places, entries = hits_in(test, items)
    np.testing.assert_equal((users, places), np.nonzero(searched >= 0))
    np.testing.assert_equal(entries, searched[searched >= 0])
