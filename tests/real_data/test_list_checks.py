"""The checks on ml-latest-small: broken experiments are named, and sound lists are not."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from support.messages import list_warnings, said

from spade_eval import evaluate
from spade_eval.models.ease import EASE
from spade_eval.models.itemknn import ItemKNN
from spade_eval.models.popularity import Popularity
from spade_eval.models.ranking import top_k


@pytest.fixture(scope="module")
def result(real_data):
    log = pd.read_csv(next((real_data / "samples" / "ml-latest-small").rglob("ratings.csv")))
    log = log[log.rating >= 4]
    movies = pd.read_csv(next((real_data / "samples" / "ml-latest-small").rglob("movies.csv")))
    movies = movies.set_index("movieId").loc[log.movieId.unique()]
    cells = np.array([pd.factorize(log[column])[0] for column in ("userId", "movieId")])
    held_out, shape = np.random.default_rng(0).random(len(log)) < 0.2, cells.max(axis=1) + 1
    train, test = (
        csr_matrix((np.ones(own.sum()), cells[:, own]), shape) for own in (~held_out, held_out)
    )

    def lists(model, fitted_on=train):
        items, scores = model.fit(fitted_on).recommend(train, 30)
        users, places = np.nonzero(items >= 0)
        columns = {"user": users, "item": items[users, places], "score": scores[users, places]}
        return pd.DataFrame(columns)

    ease = lists(EASE(100))
    recs = {"ease": ease, "itemknn": lists(ItemKNN()), "popularity": lists(Popularity())}
    recs["distance"] = ease.assign(score=1 - ease.score)
    recs["shifted"] = ease.assign(user=ease.user + 1)
    recs["leaked"] = lists(EASE(500), train + test)
    recs["mirrored"] = ease.assign(item=shape[1] - 1 - ease.item)
    genres = movies.genres.str.get_dummies("|").to_numpy(float)
    year = movies.title.str.extract(r"\((\d{4})\)")[0].fillna(0).to_numpy(float)
    rating = log.groupby("movieId", sort=False).rating.mean().to_numpy()
    favourite = genres.T[(train @ genres).argmax(axis=1)]
    for name, scores in {"genre": 10 * favourite + rating, "rating": rating, "new": year}.items():
        recs[name] = top_k(np.broadcast_to(scores, shape).copy(), train, 30)[0]
    recs["few"] = ease[ease.user % 10 == 0]
    return evaluate(train=train, test=test, recs=recs, metrics=["spade"])


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("distance", "lists-reversed"),
        ("shifted", "lists-of-other-users"),
        ("mirrored", "wrong-item-ids"),
        ("leaked", "too-accurate"),
        ("few", "most-users-without-list"),
    ],
)
def test_a_broken_experiment_gets_one_warning_with_its_cause(result, name, code):
    assert [own for own, algorithm in list_warnings(result) if algorithm == name] == [code]


def test_the_sound_lists_get_none(result):
    assert len(list_warnings(result)) == 5
    assert {"genre", "rating", "new"} <= {*said(result, "weak-lists")[0]["ndcg"]}
