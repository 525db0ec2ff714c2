"""A model gets the ids, features, times and counts that it names."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from spade_eval import Evaluator, InputError, Model, Ranker
from spade_eval.inputs.loading import load
from spade_eval.models import base
from spade_eval.models.rerank import Reranker
from spade_eval.workflow.plugin_files import asks_for_features

PAGE = (Path(__file__).parents[2] / "docs" / "plug-ins.md").read_text()
exec(re.findall(r"```python\n(.*?)```", PAGE, re.S)[2], DOCS := {"__name__": __name__})
TRAIN = pd.DataFrame({"user": list("uuuvvvww"), "item": list("abcbbdca"), "time": range(8)})
TEST = pd.DataFrame({"user": list("uvw"), "item": list("dab")})


def test_learn_and_each_block_get_their_own_values(monkeypatch):
    seen = {"blocks": []}

    class Nosy(Ranker):
        def learn(self, train, counts, items, times):
            seen.update(items=list(items), counts=counts.toarray(), times=times.data.tolist())
            times.eliminate_zeros()  # this must not reach the split

        def rank(self, history, k, times, counts):
            seen["blocks"].append((history.indices.tolist(), [*times.data], [*counts.data]))
            return [[0]]

    monkeypatch.setattr(base, "BLOCK_CELLS", 4)
    Nosy().lists_for(load(train=TRAIN, test=TEST[1:]).split, 1)
    assert (seen["items"], seen["times"]) == (list("abcd"), [0, 1, 2, 4, 5, 7, 6])
    assert seen["counts"].tolist() == [[1, 1, 1, 0], [0, 2, 0, 1], [1, 0, 1, 0]]
    assert sorted(seen["blocks"]) == [([0, 2], [7, 6], [1, 1]), ([1, 3], [4, 5], [2, 1])]


def test_the_sequential_model_of_the_docs_follows_the_latest_item():
    # After w's latest item, a, came b. Nothing new followed those of u and v.
    lists = DOCS["NextItem"]().lists_for(load(train=TRAIN, test=TEST).split, 1)
    assert (lists.items[2, 0], lists.scores[:, 0].tolist()) == (1, [0, 0, 1])


def test_a_reranked_model_gets_what_it_asks_for():
    lists = Reranker(DOCS["NextItem"](), 0).lists_for(load(train=TRAIN, test=TEST).split, 1)
    assert lists.scores[:, 0].tolist() == [0, 0, 1]


def test_the_content_model_of_the_docs_finds_an_item_unseen_in_train():
    labels = pd.DataFrame({"item": list("abcde"), "labels": list("xyzwx")})
    test = pd.DataFrame({"user": ["u"], "item": ["e"]})
    evaluator = Evaluator(train=TRAIN, test=test, features=labels, k=1, metrics=["mrr"])
    assert evaluator.score(DOCS["SameLabels"]())["mrr"] == 1


@pytest.mark.parametrize(("model", "lacking"), [("NextItem", "times"), ("SameLabels", "features")])
def test_what_the_data_lack_is_an_error(model, lacking):
    evaluator = Evaluator(train=TRAIN[["user", "item"]], test=TEST, k=1, metrics=["mrr"])
    with pytest.raises(InputError, match=f"asks for {lacking}"):
        evaluator.score(DOCS[model]())
    with pytest.raises(InputError, match="Evaluator"):
        DOCS[model]().fit(csr_matrix([[1]]))


def test_an_argument_with_a_default_is_left_alone_and_a_misspelt_one_is_named():
    class Older(Model):
        def learn(self, items, features=2, **more):
            self.value = features + len(more)

        def score(self, history, times=None):
            return np.full(history.shape, times or self.value)

    class Misspelt(Older):
        def score(self, history, time):
            return time

    split = load(train=TRAIN, test=TEST).split
    assert Older().lists_for(split, 1).scores.tolist() == [[2]] * 3
    with pytest.raises(InputError, match="did you mean 'times'"):
        Misspelt().lists_for(split, 1)


def test_the_source_tells_which_classes_ask_for_features(tmp_path):
    (tmp_path / "parts.py").write_text("class Content:\n def learn(self, train, *, features): ...")
    (tmp_path / "lab.py").write_text(
        "import parts\nfrom parts import Content as Other\nMade = parts.Content\n"
        "class Child(parts.Content): ...\nclass Renamed(Other): ...\nclass Unrelated(EASE): ...\n"
        "class Plain(Child):\n def learn(self, train): ..."
    )
    names = ["Child", "Renamed", "Made", "Unrelated", "Plain"]
    assert [n for n in names if asks_for_features(f"lab:{n}", (str(tmp_path),))] == names[:3]
