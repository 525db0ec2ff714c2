"""Ranking a sparse product gives what ranking its dense scores does."""

import numpy as np
import pytest
from support.build import random_matrix

from spade_eval.core.masks import Mask
from spade_eval.models.ranking import top_k, top_k_of_product


@pytest.mark.parametrize("levels", [1, 3, 10**6], ids=["many ties", "some ties", "no ties"])
@pytest.mark.parametrize("k", [1, 7, 300])
def test_it_equals_the_dense_ranking(levels, k):
    history, weights = random_matrix(60, 200, 0.02), random_matrix(200, 200, 0.2, seed=1)
    weights.data *= np.random.default_rng(0).integers(1, levels + 1, weights.nnz) / levels
    mask = Mask(history + random_matrix(60, 200, 0.1, seed=2), np.array([0, 5]))
    expected = top_k((history @ weights).toarray(), mask, k, positive_only=True)
    for own, theirs in zip(top_k_of_product(history, weights, mask, k), expected, strict=True):
        np.testing.assert_array_equal(own, theirs)
