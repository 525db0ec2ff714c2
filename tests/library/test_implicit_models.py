"""What the wrappers around `implicit` add. test_models.py checks their scores."""

import subprocess
import sys

import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender, ItemItemRecommender
from scipy.sparse import csr_matrix

from spade_eval import InputError
from spade_eval.models.als import ALS
from spade_eval.models.itemknn import ItemKNN
from spade_eval.runtime.parallel import limit_threads

# Sparse enough for many ties, and for users and items without a pair.
TRAIN = csr_matrix(np.random.default_rng(0).random((300, 600)) < np.linspace(0, 0.02, 600)) * 1.0
PROGRAM = """
import sys
import numpy as np
from scipy.sparse import csr_matrix
from spade_eval.models.als import ALS
from spade_eval.models.itemknn import ItemKNN
from spade_eval.runtime.parallel import limit_threads

models, train = [ALS(), ItemKNN()], csr_matrix(np.tri(5))
assert "implicit" not in sys.modules
with limit_threads(2):
    for model in models:
        model.fit(train).recommend(train, 2)
"""


def test_implicit_is_loaded_only_to_fit_and_prints_nothing():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(ALS, AlternatingLeastSquares), (ItemKNN, ItemItemRecommender)]
)
def test_a_fit_keeps_to_the_thread_budget(ours, theirs, threads, monkeypatch):
    used = []
    monkeypatch.setattr(theirs, "fit", lambda self, *_, **__: used.append(self.num_threads))
    with limit_threads(threads):
        ours().fit(TRAIN)
    assert used == [threads]


@pytest.mark.filterwarnings("ignore:Method expects CSR")
@pytest.mark.parametrize("neighbours", [1, 5, 1_000])
def test_itemknn_keeps_the_neighbours_of_cosine_recommender_where_they_tie(neighbours):
    theirs = CosineRecommender(K=neighbours + 1)
    theirs.fit(TRAIN, show_progress=False)
    assert (ItemKNN(neighbours).fit(TRAIN).similarity != theirs.similarity).nnz == 0


def test_als_follows_its_seed():
    first, again, other = (ALS(4, seed=seed).fit(TRAIN).score(TRAIN) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.filterwarnings("ignore:overflow")
def test_als_that_diverges_is_an_error_for_the_user():
    with pytest.raises(InputError, match="alpha=1e"):
        ALS(4, alpha=1e300).fit(TRAIN)
