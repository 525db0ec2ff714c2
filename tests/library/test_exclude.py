"""Excluded pairs, and rows that a threshold dropped: every model gets the same advantages."""

import numpy as np
import pandas as pd
import pytest
from support import build, generated
from support.messages import said

from spade_eval import File, InputError, Layout, evaluate
from spade_eval.cli.main import main
from spade_eval.core.masks import Mask
from spade_eval.core.split import with_masks
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.reader import Inputs
from spade_eval.models.base import Ranker
from spade_eval.models.ease import EASE
from spade_eval.models.popularity import Popularity
from spade_eval.models.rerank import Reranker

QUICK = {"k": 10, "metrics": ["spade"], "lift": False, "checks": False}
SPLIT = generated.split()


def ann(exclude, test="bc", **options):
    return build.score({"v": test}, {"v": "axcbd"}, history={"v": "e"}, exclude=exclude, **options)


@pytest.mark.parametrize(
    "exclude",
    [
        build.frame({"v": "ax", "u1": "c"}),
        {"v": ["a", "x"]},
        ["a", "x"],
        pd.DataFrame({"item": ["a", "x"]}),
        File(pd.DataFrame({"item": ["a", "x"], "stock": 0}), columns={"user": "none"}),
    ],
)
def test_excluded_items_leave_the_lists_before_the_cut(exclude):
    result = ann(exclude, k=2)
    assert result.value("m", "ndcg") == 1
    # The distances of c and b in the example of docs/metrics.md, whose front holds a.
    assert result.value("m", "spade") == pytest.approx((1 / 2 + 1 / 3) / 2)
    assert said(result, "excluded-items-removed") == [{"items": 2, "algorithm": "m"}]


@pytest.mark.parametrize("text", ["item\na\nx\n", '\ufeff"Item ID"\r\n\r\n"a"\r\nx', "a\nx\n"])
def test_a_file_of_one_column_excludes_for_every_user(tmp_path, text):
    (tmp_path / "out.csv").write_bytes(text.encode())
    result = ann(File(tmp_path / "out.csv", header="tem" in text), k=2)
    assert result.value("m", "ndcg") == 1
    assert said(result, "exclude-items") == [{"items": 1}]


def test_excluded_pairs_leave_test_and_are_counted():
    test, history = {"v": "bc", "w": "d"}, {"v": "e", "w": "e"}
    result = build.score(test, {"v": "cb"}, history=history, exclude=["c", "d"], k=1)
    assert result.value("m", "recall") == 1
    assert said(result, "excluded-test-pairs-dropped") == [{"pairs": 2, "users": 1}]
    with pytest.raises(InputError, match="every test pair is excluded"):
        ann(["b", "c"])


def test_an_item_that_only_test_has_still_shapes_the_plane_when_it_is_excluded():
    train = {"u1": "ab", "u2": "abc", "u3": "abcd", "u4": "e"}
    given = {"test": {"v": "cz"}, "lists": {"v": "c"}, "train": train, "history": {"v": "ae"}}
    values = [build.score(**given, exclude=e, k=1).value("m", "spade") for e in (None, ["z"])]
    assert values[0] == values[1] > 0


def test_a_user_column_of_another_name_is_not_taken_for_everyone():
    with pytest.raises(InputError, match="excluded for every user"):
        ann(pd.DataFrame({"who": ["u1"], "item": ["c"]}))
    with pytest.raises(InputError, match="two spellings"):
        ann(["A"])


class Bestsellers(Ranker):
    def learn(self, train):
        self.order = np.argsort(-train.getnnz(axis=0), kind="stable")

    def rank(self, history, k):
        return [self.order[: k + seen] for seen in history.getnnz(axis=1)]


@pytest.mark.parametrize("model", [EASE(), Popularity(), Bestsellers(), Reranker(EASE(), 1)])
def test_a_model_skips_what_filtering_its_deep_list_would(model):
    skipped = Mask(build.random_matrix(*SPLIT.history.shape, 0.05), np.array([0, 3, 111]))
    model.fit(SPLIT.train)
    deep, found = model.recommend(SPLIT.history, 60)[0], model.recommend(SPLIT.history, 5, skipped)
    for row, (own, items) in enumerate(zip(deep, found[0], strict=True)):
        barred = {0, 3, 111, *skipped.pairs[row].indices}
        assert list(items) == [item for item in own if item not in barred][:5]


def masking_tool():
    """A split with some test pairs set aside, and EASE from a tool that skips those."""
    frames = generated.frames()
    is_aside = frames["test"].groupby("user").cumcount() % 2 == 1
    aside, frames["test"] = frames["test"][is_aside], frames["test"][~is_aside]
    lists = generated.recs("ease", k=100)["ease"].merge(aside, how="left", indicator=True)
    return frames, aside, lists[lists["_merge"] == "left_only"].drop(columns="_merge")


def test_a_tool_that_skips_validation_items_ties_with_the_built_in_model(tmp_path, monkeypatch):
    frames, validation, lists = masking_tool()
    unfair = evaluate(**frames, recs={"tool": lists}, baselines=["ease"], **QUICK)
    assert unfair.summary.winner("ndcg") == "tool"
    monkeypatch.chdir(tmp_path)
    tables = frames | {"exclude": validation, "recs": lists}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    words = [word for name in tables for word in (f"--{name}", f"{name}.csv")]
    assert main(["score", *words, "--baselines", "ease", "--no-lift", "--out", "out"]) == 0
    values = pd.read_csv("out/metrics.csv").query("metric == 'ndcg' and k == 10").value
    assert list(values) == pytest.approx([unfair.value("tool", "ndcg")] * 2)


def test_a_tool_that_skips_low_rated_items_ties_and_keeps_its_own_values():
    frames, disliked, lists = masking_tool()
    plain = evaluate(**frames, recs={"tool": lists, "raw": generated.recs("ease")["ease"]}, **QUICK)
    frames["history"] = pd.concat([frames["history"].assign(rating=5), disliked.assign(rating=1)])
    recs = {"tool": lists, "raw": generated.recs("ease")["ease"]}
    result = evaluate(**frames, recs=recs, threshold=4, baselines=["ease"], **QUICK)
    assert result.value("ease", "ndcg") == pytest.approx(result.value("tool", "ndcg"))
    assert result.value("raw", "ndcg") == plain.value("raw", "ndcg") < result.value("ease", "ndcg")


def test_met_items_are_not_skipped_where_users_come_back_to_them():
    frames = generated.frames()
    expected = evaluate(**frames, recs=generated.recs("ease"), **QUICK).value("ease", "ndcg")
    viewed = frames["test"].assign(rating=1)
    frames["history"] = pd.concat([frames["history"].assign(rating=5), viewed])
    result = evaluate(
        **frames, recs=generated.recs("random"), threshold=4, baselines=["ease"], **QUICK
    )
    assert result.value("ease", "ndcg") == expected
    assert said(result, "non-positives-allowed")


@pytest.mark.parametrize(
    ("exclude", "validation", "misspelt"),
    [
        ({"000001": ["3"]}, {"1": ["4"]}, "exclude"),
        ({"1": ["000003"]}, {"2": ["3"]}, "exclude"),
        (["000003"], {"2": ["3"]}, "exclude"),
        ({"1": ["3"]}, {"000001": ["4"]}, "validation"),
    ],
)
def test_neither_of_exclude_and_validation_hides_the_others_misspelt_ids(
    exclude, validation, misspelt
):
    inputs = Inputs(Layout())
    parts = {"train": {"1": ["1"], "2": ["2"], "3": ["3", "4"]}, "test": {"1": ["2"], "2": ["1"]}}
    _, split = inputs.split(parts, None)
    masks = read_masks(inputs, split, validation=validation).plus(read_masks(inputs, None, exclude))
    with pytest.raises(InputError, match=f"{misspelt}.*00000"):
        with_masks(split, masks)
