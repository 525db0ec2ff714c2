"""ItemKNN and ALS give what the `implicit` library gives."""

import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix

from spade_eval.models.als import ALS
from spade_eval.models.itemknn import ItemKNN

pytestmark = pytest.mark.filterwarnings("ignore:Method expects CSR", "ignore:OpenBLAS is")
# Sparse enough for many ties, and for users and items without a pair.
TRAIN = csr_matrix(np.random.default_rng(0).random((300, 600)) < np.linspace(0, 0.02, 600)) * 1.0


@pytest.mark.parametrize("neighbours", [1, 5, 1_000])
def test_itemknn_keeps_the_same_neighbours_where_they_tie(neighbours):
    theirs = CosineRecommender(K=neighbours + 1)
    theirs.fit(TRAIN, show_progress=False)
    ours = ItemKNN(neighbours).fit(TRAIN).similarity
    np.testing.assert_allclose(ours.toarray(), theirs.similarity.toarray(), rtol=1e-12)


@pytest.mark.parametrize("alpha", [0.5, 1, 8])
def test_als_gives_the_same_scores_from_the_same_seed(alpha):
    settings = {"factors": 8, "regularization": 0.25, "alpha": alpha, "iterations": 4}
    theirs = AlternatingLeastSquares(**settings, dtype=np.float64, random_state=3)
    theirs.fit(TRAIN, show_progress=False)
    expected = theirs.recalculate_user(np.arange(300), TRAIN) @ theirs.item_factors.T
    np.testing.assert_allclose(ALS(**settings, seed=3).fit(TRAIN).score(TRAIN), expected, atol=1e-6)
