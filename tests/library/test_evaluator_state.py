"""An Evaluator owes nothing to its inputs once it is made, and takes only arrays that fit."""

import hashlib
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from support import generated

from spade_eval import Evaluator, File, InputError, metric
from spade_eval.models.ease import EASE

RECS = generated.recs("ease", "userknn", "popularity", k=30)
ROLES = {"primitive": RECS["popularity"], "reference": RECS["userknn"]}


@metric("Listed", "surprise", "0 to 1")
def listed(scoring):
    return scoring.listed


def test_another_process_gets_the_same_values_before_and_after_first_use():
    evaluator = Evaluator(**generated.frames(), k=3, reference="ease", groups=generated.halves())
    fresh, expected = pickle.loads(pickle.dumps(evaluator)), evaluator.score(RECS["ease"])
    evaluator.evaluate(RECS)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for one in (fresh, evaluator):
            assert pool.submit(one.score, RECS["ease"]).result() == expected


def test_own_metrics_and_tables_are_pickled_too():
    evaluator = Evaluator(**generated.frames(), k=3, metrics=["all", listed], **ROLES)
    copy = pickle.loads(pickle.dumps(evaluator))
    assert copy.score(RECS["ease"]) == evaluator.score(RECS["ease"]) | {"listed": 1}


def test_a_later_change_to_a_frame_or_a_file_alters_nothing(tmp_path):
    expected = Evaluator(**generated.frames(), k=3, **ROLES).score(RECS["ease"])
    frames = {name: own.copy() for name, own in (generated.frames() | ROLES).items()}
    paths = {name: str(tmp_path / f"{name}.csv") for name in frames}
    for name, frame in frames.items():
        frame.to_csv(paths[name], index=False)
    digests = {str(p): hashlib.sha256(p.read_bytes()).hexdigest() for p in tmp_path.iterdir()}
    from_frames, from_files = Evaluator(**frames, k=3), Evaluator(**paths, k=3)
    for name, frame in frames.items():
        frame.loc[:, "item"] = frame.item.to_numpy()[::-1]
        frame.to_csv(paths[name], index=False)
    (tmp_path / "reference.csv").unlink()
    for evaluator in (from_frames, from_files):
        assert evaluator.score(RECS["ease"]) == pytest.approx(expected)
    assert from_files.evaluate({"m": RECS["ease"]}).summary.about.inputs == digests


def test_a_name_among_the_lists_comes_before_a_folder_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    evaluator = Evaluator(**generated.frames(), k=3, lift=False, primitive="mine")
    assert evaluator.evaluate({"mine": RECS["ease"]}).value("mine", "serendipity") == 0
    with pytest.raises(InputError, match="mine"):
        evaluator.score(RECS["ease"])


@pytest.fixture(scope="module")
def numbered():
    """The test users are numbered from 0, and there are fewer of them than items."""
    split, frames = generated.split(), generated.frames()
    number = {user: n for n, user in enumerate(split.users.to_pylist())}
    parts = {name: own.assign(user=own.user.map(number)) for name, own in frames.items()}
    parts["train"] = frames["train"].assign(user="train " + frames["train"].user)
    scores = np.zeros((1_000, 401))
    columns = np.array(split.items.to_pylist(), int)
    scores[: len(number), columns] = EASE().fit(split.train).score(split.history)
    return Evaluator(**parts, k=10, metrics=["ndcg"]), scores


@pytest.mark.parametrize("height", [200, 390, 401, 420, 1_000])
def test_a_transposed_array_is_refused_whatever_its_shape(numbered, height):
    evaluator, scores = numbered
    assert evaluator.score(scores[:height]) == evaluator.score(EASE())
    with pytest.raises(InputError, match="must be users x items"):
        evaluator.score(scores[:height].T)


def test_a_square_array_with_named_ids_is_checked_too_and_a_bad_model_is_not_refused(numbered):
    evaluator, square = numbered[0], numbered[1][:401]
    with pytest.raises(InputError, match="transposed"):
        evaluator.score(File(square.T, users=range(401), items=range(401)))
    for bad in (-square, 0 * square, np.random.default_rng(0).random(square.shape)):
        assert evaluator.score(bad)["ndcg"] < 0.05


def test_columns_must_fit_the_catalogue_unless_they_are_named(numbered):
    evaluator, scores = numbered
    padded = np.pad(scores, ((0, 0), (0, 300)), constant_values=-9)
    assert evaluator.score(padded[:, :403]) == evaluator.score(scores)
    for width in (350, 701):
        with pytest.raises(InputError, match="Say which ids"):
            evaluator.score(padded[:, :width])
        assert evaluator.score(File(padded[:, :width], items=range(width)))["ndcg"] > 0.1
