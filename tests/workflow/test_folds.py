"""A user's own folds, validation pairs and exclusions."""

import json
import shutil

import pandas as pd
import pytest
from support import official
from support.project import Project, last_lines

from spade_eval import evaluate

LOG = official.LOG[["user", "item", "rating"]].astype({"user": str, "item": str})
PLACE = LOG.groupby("user").cumcount()
LAB = """
from spade_eval import Ranker


class Layered(Ranker):
    def __init__(self, layers):
        assert isinstance(layers, list)
        self.skip = sum(layers)

    def learn(self, train):
        self.order = train.getnnz(axis=0).argsort(kind="stable")[::-1][self.skip :]

    def rank(self, history, k):
        return [[i for i in self.order if i not in row.indices][:k] for row in history]
"""
FOLDS = {part: f"{{seed}}/{part}.csv" for part in ("train", "test", "exclude")} | {"threshold": 3}
CONFIG = {
    "data": {"folds": FOLDS | {"catalogue": "catalogue.csv"}},
    "lists": {"mine": "{seed}/mine"},
    "algorithms": ["mine", "popularity"],
    "seeds": [0, 1],
    "max_k": 10,
    "metrics": ["spade"],
}


def as_set(table):
    return set(zip(table.user, table.item, strict=True))


def stored(project, name):
    return pd.read_parquet(project.results / f"{name}.parquet")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("folds"), CONFIG)
    for seed in (0, 1):
        (lists := project.folder / str(seed) / "mine" / "model=mine").mkdir(parents=True)
        part = (PLACE + seed) % 6
        tables = {"train": LOG[part > 1], "test": LOG[part == 0], "exclude": LOG[part == 1]}
        for name, table in tables.items():
            table.to_csv(project.folder / str(seed) / f"{name}.csv", index=False)
        users, items = tables["test"][["user"]].drop_duplicates(), LOG.item.unique()[:40]
        ranked = users.merge(pd.DataFrame({"item": items, "rank": range(1, 41)}), how="cross")
        ranked.to_parquet(lists / "part-0.parquet")
    catalogue = pd.DataFrame({"item": [*LOG.item.unique()[1:], "new"]})
    catalogue.to_csv(project.folder / "catalogue.csv", index=False)
    (project.folder / "lab.py").write_text(LAB)
    project.run()
    return project


@pytest.fixture(scope="module")
def alone(project):
    """Each fold through `evaluate`."""
    return [
        evaluate(
            **{part: folder / f"{part}.csv" for part in ("train", "test", "exclude")},
            catalogue=project.folder / "catalogue.csv",
            recs={"mine": folder / "mine"},
            baselines=["popularity"],
            threshold=3,
            k=10,
        )
        for folder in (project.folder / "0", project.folder / "1")
    ]


def test_folds_are_pooled_with_the_exclusions_and_dropped_rows_of_each(project, alone):
    values = project.table("metrics").query("k == 10").set_index(["algorithm", "metric"]).value
    for name in ("mine", "popularity"):
        for metric in ("ndcg", "spade"):
            each = [result.value(name, metric) for result in alone]
            assert each[0] != each[1]
            assert values[name, metric] == pytest.approx(sum(each) / 2)
    train = pd.read_csv(project.folder / "1" / "train.csv", dtype=str)
    assert not as_set(stored(project, "folds/seed-1/lists/popularity")) & as_set(train)
    assert "mean of 2 seeds" in (project.results / "tables" / "table.md").read_text()


def test_the_catalogue_adds_its_new_item_and_excludes_the_one_it_lacks(project):
    codes = set(project.table("messages").code)
    assert {"catalogue-items-added", "catalogue-lacks-items"} <= codes
    assert str(LOG.item.iloc[0]) not in set(stored(project, "folds/seed-1/lists/mine").item)


def test_the_reference_is_tuned_on_items_of_known_users_as_in_evaluate(project, alone):
    inner = {p: stored(project, f"folds/seed-0/validation/{p}") for p in ("train", "test")}
    assert set(inner["test"].user) <= set(inner["train"].user)
    assert as_set(pd.concat(inner.values())) == as_set(stored(project, "folds/seed-0/train"))
    project.run(seeds=[0])
    lift = project.table("lift").spade_lift
    assert lift.notna().any()
    assert list(lift) == pytest.approx(list(alone[0].lift.spade_lift), nan_ok=True)


def test_a_renamed_partition_is_seen_without_snakemakes_own_notes(project, tmp_path):
    shutil.copytree(project.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    (tmp_path / "copy/0/mine/model=mine").rename(tmp_path / "copy/0/mine/model=new")
    jobs = Project(tmp_path / "copy", CONFIG).planned(seeds=[0])
    assert "Reading the lists of mine for folds, seed 0" in jobs


def test_one_split_with_its_own_validation_pairs_and_a_tuned_ranker(project):
    fixed = {"train": "0/train.csv", "test": "0/test.csv", "validation": "0/exclude.csv"}
    project.run(
        "results/fixed/seed-0/studies/tradeoff.zip",
        "all",
        data={"fixed": fixed | {"threshold": 3}},
        algorithms=["layered_tuned"],
        primitive="layered_tuned",
        reference="layered_tuned",
        models={"layered": {"model": "lab:Layered", "layers": [16, 8]}},
        tuning={"grids": {"layered": {"layers": [[0], [16, 16]]}}},
        tradeoff={"model": "layered", "strengths": [0.5]},
    )
    given = pd.read_csv(project.folder / "0" / "exclude.csv", dtype={"user": str, "item": str})
    assert as_set(stored(project, "fixed/seed-1/validation/test")) == as_set(
        given[given.rating >= 3]
    )
    assert not as_set(stored(project, "fixed/seed-1/lists/layered_tuned")) & as_set(given)
    choice = json.loads((project.results / "fixed/seed-1/tuning/layered.json").read_text())
    tried = {str(one["model"]["hyperparameters"]["layers"]): one["ndcg"] for one in choice["tried"]}
    assert list(tried) == ["[16, 8]", "[0]", "[16, 16]"]
    assert str(choice["chosen"]["hyperparameters"]["layers"]) == max(tried, key=tried.get)
    for name in ("tables/table.md", "tables/datasets.tex", "report.html"):
        text = (project.results / name).read_text().lower()
        assert "one split, on which the models ran 2 times" in text
        assert "mean of 2 seeds" not in text


def test_tuning_by_the_lift(project):
    tuning = {"metric": "spade_lift", "grids": {"itemknn": {"neighbours": [1, 5]}}}
    project.run(path := "results/folds/seed-0/tuning/itemknn.json", tuning=tuning)
    choice = json.loads((project.folder / path).read_text())
    assert len({one["spade_lift"] for one in choice["tried"]}) == 3
    assert choice["chosen"] == max(choice["tried"], key=lambda one: one["spade_lift"])["model"]


def test_a_missing_fold_is_named(project):
    output = project.run("splits", seeds=[2], fails=True)
    assert "2/train.csv" in last_lines(output)
