"""Blocks, shards, screening and the disk change no bit of any score."""

import pickle
import weakref
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix, vstack
from support.build import random_matrix

from spade_eval import InputError, SpadeOptions
from spade_eval.core.items import Features
from spade_eval.core.lists import Lists
from spade_eval.core.split import Split
from spade_eval.core.store import read_table
from spade_eval.metrics import base, geometry, gram, scores, sweep
from spade_eval.metrics.base import Context, metric, per_k
from spade_eval.metrics.compute import gather_scores, score_lists, score_shard
from spade_eval.metrics.distinct_items import distinct_items
from spade_eval.metrics.neighbours import find_neighbours
from spade_eval.metrics.planes import gather_geometry, planes_for, read_distances, write_geometry
from spade_eval.metrics.registry import METRICS
from spade_eval.metrics.repeats import REPEAT_METRICS
from spade_eval.metrics.scores import read_scores, write_scores
from spade_eval.models.capped_slim import CappedSLIM
from spade_eval.models.popularity import Popularity
from spade_eval.models.random import Random
from spade_eval.runtime.parallel import limit_threads

USERS, ITEMS, K = 23, 90, 5


def ids(n):
    return pa.array([f"{i:07}" for i in range(n)])


def without_repeats():
    return [name for name in METRICS if name not in REPEAT_METRICS]


def world():
    """With users who have no plane or no list, and items unseen in train or unknown."""
    train = random_matrix(60, ITEMS, 0.1).toarray()
    train[:, -12:], train[0], train[0, -1] = 0, 0, 1
    history = random_matrix(USERS, ITEMS, 0.1, seed=1).toarray()
    history[:3] = history[9:13] = 0
    # Train knows this item, but it co-occurs with nothing.
    history[9:13, -1] = 1
    test = (np.random.default_rng(2).random(history.shape) < 0.4) * (1 - history)
    matrices = (csr_matrix(part, dtype=np.float32) for part in (train, history, test))
    split = Split(ids(USERS), ids(ITEMS), *matrices, ids(USERS))
    lists = Random().lists_for(split, K)
    lists.items[4], lists.items[20, 3:], lists.items[7, 0] = -1, -1, ITEMS
    features = Features(random_matrix(ITEMS, 4, 0.3))
    return Context(split, Popularity().lists_for(split, K), features, seed=4), lists


def assert_identical(found, expected):
    assert pa.concat_tables(found.tables()).equals(pa.concat_tables(expected.tables()))
    for name in expected.per_user:
        np.testing.assert_array_equal(found.per_user[name], expected.per_user[name])
    np.testing.assert_equal(found.per_run, expected.per_run)
    assert list(found.not_computed.items()) == list(expected.not_computed.items())
    assert (found.users, found.info, found.notes) == (expected.users, expected.info, expected.notes)


@pytest.fixture
def own_metrics(monkeypatch):
    @metric("Above the mean", "own", "-1 to 1")
    def above_mean(scoring):
        return per_k(scoring.hits) - per_k(scoring.hits).mean(axis=0)

    @metric("Hits per history item", "own", "0 and up")
    def hits_per_item(scoring):
        return scoring.hits.sum(axis=0) / scoring.split.history.nnz

    for own in (above_mean, hits_per_item):
        monkeypatch.setitem(METRICS, own.name, own)


def test_blocks_threads_and_the_disk_change_no_bit(monkeypatch, tmp_path, own_metrics):
    with limit_threads(1):
        expected = score_lists(*world(), without_repeats())
    assert not expected.not_computed
    assert expected.at(K)["spade_unseen_share"] > 0
    monkeypatch.setattr(base, "BLOCK_SLOTS", 3 * K)
    monkeypatch.setattr(base, "PASS_SLOTS", 7 * K)
    monkeypatch.setattr(geometry, "USERS_PER_SWEEP", 6)
    monkeypatch.setattr(scores, "TABLE_ROWS", 4 * K)
    monkeypatch.setattr(scores, "BYTES_IN_MEMORY", 0)
    with limit_threads(3):
        found = score_lists(*world(), without_repeats())
    assert isinstance(found.per_user, scores.SpilledColumns)
    assert len(list(found.tables())) == 6
    write_scores(tmp_path / "scores.parquet", found)
    for copy in (
        found,
        read_scores(tmp_path / "scores.parquet"),
        pickle.loads(pickle.dumps(found)),
    ):
        assert_identical(copy, expected)


@pytest.mark.parametrize("shards", [1, 2, 7, USERS + 2])
def test_any_number_of_shards_gives_the_same_files(shards, tmp_path, own_metrics):
    (context, lists), names = world(), without_repeats()
    lists = replace(lists, scores=None)
    expected = score_lists(context, lists, names)
    assert list(expected.not_computed) == ["serendipity_gain"]
    planes = planes_for(names, context.options, context.seed)
    paths = [tmp_path / f"{shard}.parquet" for shard in range(shards)]
    for shard, path in enumerate(paths):
        write_geometry(path, context.split, planes, shard, shards)
    whole, gathered = tmp_path / "whole.parquet", tmp_path / "gathered.parquet"
    gather_geometry(gathered, paths)
    write_geometry(whole, context.split, planes)
    assert gathered.read_bytes() == whole.read_bytes()
    columns = read_table(whole).column_names
    assert columns[:5] == ["user", "item", "popularity", "similarity", "distance"]
    stored = replace(context, distances=read_distances(gathered))
    np.testing.assert_equal(stored.distances, context.distances)
    for shard, path in enumerate(paths):
        write_scores(path, score_shard(stored, lists, names, shard, shards))
    parts = [read_scores(path) for path in paths]
    write_scores(gathered, gather_scores(stored, lists, names, parts))
    write_scores(whole, expected)
    assert gathered.read_bytes() == whole.read_bytes()
    with pytest.raises(InputError, match="other users or settings"):
        gather_scores(stored, lists, names, [*parts, parts[-1]])


@pytest.mark.parametrize("density", [0.01, 0.1, 0.6])
@pytest.mark.parametrize("options", [SpadeOptions(), SpadeOptions(similarity="npmi")])
def test_screening_changes_no_bit(density, options, monkeypatch):
    # The bytes of a long history are summed in wider numbers.
    history = vstack([random_matrix(60, 900, density, 1), random_matrix(2, 900, 0.7, 2)]).tocsr()
    arguments = random_matrix(200, 900, density), history, random_matrix(62, 900, 0.01, 3), options
    swept = []
    for uses in (0, np.inf):
        monkeypatch.setattr(sweep, "USES_TO_SCREEN", uses)
        with limit_threads(1):
            swept.append(vars(sweep.sweep(*arguments)))
    np.testing.assert_equal(*swept)
    with limit_threads(1):
        unscreened = vars(sweep.sweep(*arguments, dense=True))
    np.testing.assert_equal(swept[0] | {"dense": None}, unscreened | {"dense": None})


def test_needs_primitive_is_true_of_the_metrics_that_read_it():
    context, lists = world()
    lacking = score_lists(replace(context, primitive=None), lists, without_repeats()).not_computed
    assert list(lacking) == [name for name, own in METRICS.items() if own.needs_primitive]


def test_work_that_cannot_fit_is_refused_at_once():
    endless = Lists(np.broadcast_to(np.int32(0), (10**9, 1000)))
    with pytest.raises(InputError, match="scoring 1,000,000,000 users at K = 1000 needs"):
        score_lists(world()[0], endless, ["ndcg"])
    with pytest.raises(InputError, match="Set TMPDIR"):
        scores.SpilledColumns(["ndcg"], (10**13, 1000))


@pytest.mark.parametrize("options", [SpadeOptions(), SpadeOptions(similarity="npmi")])
def test_a_kept_table_of_counts_changes_no_bit(options, monkeypatch):
    history, probes, found = random_matrix(40, 300, 0.1, 1), random_matrix(40, 300, 0.05, 2), []
    items = np.random.default_rng(0).integers(-1, 302, (40, 5))
    for cells, size in ((0, 0), (np.inf, 300)):
        monkeypatch.setattr(gram, "CELLS_PER_PAIR", cells)
        train = random_matrix(200, 300, 0.1)
        with limit_threads(1):
            swept = vars(sweep.sweep(train, history, probes, options))
        assert len(distinct_items(train).together) == size
        found.append([swept, find_neighbours(distinct_items(train), history, items)])
    np.testing.assert_equal(*found)


def test_the_distinct_items_of_a_matrix_are_kept_until_it_is_gone():
    train = random_matrix(20, 30, 0.2)
    kept = weakref.ref(distinct_items(train))
    assert kept() is distinct_items(train)
    del train
    assert kept() is None


def test_counts_that_are_made_in_blocks_equal_the_product(monkeypatch):
    monkeypatch.setattr(gram, "PAIRS_IN_CACHE", 500)
    train = random_matrix(200, 300, 0.1)
    np.testing.assert_equal(gram.gram(train, np.uint32), (train.T @ train).toarray())


def test_capped_slim_finds_the_same_weights_from_the_kept_table(monkeypatch):
    # Some items are twins, and nobody has the last.
    dense, weights = random_matrix(200, 40, 0.2).toarray(), []
    for columns in (dense, np.hstack([dense, dense[:, :3], 0 * dense[:, :1]])):
        for cells in (0, np.inf):
            monkeypatch.setattr(gram, "CELLS_PER_PAIR", cells)
            weights.append(CappedSLIM(10).fit(csr_matrix(columns)).weights.toarray())
        assert weights[-1].any()
        np.testing.assert_equal(*weights[-2:])
