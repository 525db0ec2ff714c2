"""CiteULike with a fifth of the items new, and a model that finds them by their tags."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix, diags

from spade_eval import Evaluator, InputError
from spade_eval.models.ease import EASE

pytestmark = pytest.mark.system
ITEMS = np.arange(16_980)
NEW = ITEMS[::5]
OPTIONS = {"k": 10, "metrics": ["spade", "hit_rate"], "reference": EASE(30)}


@pytest.fixture(scope="module")
def parts(real_data):
    read = (real_data / f"reference/citeulike/{p}.csv" for p in ("train", "history", "test"))
    train, history, test = map(pd.read_csv, read)
    old = {"train": train[~train.item.isin(NEW)], "history": history[~history.item.isin(NEW)]}
    return old | {"test": test}


@pytest.fixture(scope="module")
def by_tags(real_data, parts):
    """Each test user's top 100 among some items, by the cosine of tf-idf to their history."""
    lines = (real_data / "data/citeulike/item-tag.dat").read_text().splitlines()
    pairs = [(item, int(tag)) for item, line in enumerate(lines) for tag in line.split()[1:]]
    tags = csr_matrix((np.ones(len(pairs)), np.transpose(pairs)))
    tags = tags @ diags(np.log(len(ITEMS) / tags.getnnz(axis=0).clip(1)))
    tags = diags(np.asarray(tags.power(2).sum(axis=1)).ravel().clip(1e-9) ** -0.5) @ tags
    rows, users = pd.factorize(parts["history"].user)
    history = csr_matrix((np.ones(len(rows)), (rows, parts["history"].item)), (len(users), 16_980))

    def lists(items):
        scores = (history @ tags @ tags[items].T).toarray() - 1e6 * history[:, items].toarray()
        top = np.argsort(-scores, axis=1, kind="stable")[:, :100]
        table = {"user": np.repeat(users, 100), "item": items[top].ravel()}
        return pd.DataFrame(table | {"score": np.take_along_axis(scores, top, 1).ravel()})

    return lists


@pytest.fixture(scope="module")
def without_catalogue(parts):
    return Evaluator(**parts, **OPTIONS)


def test_honest_lists_of_new_items_are_scored_with_the_catalogue_that_the_error_asks_for(
    parts, by_tags, without_catalogue
):
    lists = by_tags(NEW)
    with pytest.raises(InputError, match="--catalogue FILE"):
        without_catalogue.score(lists)
    result = Evaluator(**parts, **OPTIONS, catalogue=ITEMS).evaluate({"tags": lists}, checks=False)
    assert [*result.lift.verdict, *result.model_lift.verdict] == ["on", "on"]
    assert result.value("tags", "spade_lift") == pytest.approx(1, abs=0.1)
    hits = lists.groupby("user").head(10).merge(parts["test"])
    share = hits.user.nunique() / parts["test"].user.nunique()
    assert result.value("tags", "hit_rate") == pytest.approx(share, abs=0.005)  # ties aside


def test_a_model_that_is_limited_to_the_new_items_in_test_is_not_called_above(
    by_tags, without_catalogue
):
    lists = by_tags(np.intersect1d(np.array(without_catalogue.items, int), NEW))
    result = without_catalogue.evaluate({"tags": lists}, checks=False)
    assert result.lift.ci_low[0] > 1.1 and result.model_lift.ci_low[0] > 1.05
    assert [*result.lift.verdict, *result.model_lift.verdict] == ["needs catalogue"] * 2
    assert "rests on items unseen in train" in result.findings[0]
