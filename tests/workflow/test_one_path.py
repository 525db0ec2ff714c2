"""The same files give the same tables, notes and errors in score, evaluate and the workflow."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.project import Project, printed_tables

from spade_eval import Evaluator, InputError, evaluate, split_log
from spade_eval.cli.main import main
from spade_eval.core.lists import lists_table
from spade_eval.datasets.formats.generated import Generator
from spade_eval.inputs.loading import load
from spade_eval.models.itemknn import ItemKNN

PARTS = ("train", "history", "test")
FILES = {name: f"{name}.csv" for name in (*PARTS, "groups", "exclude")}
RECS = {"old": "old.csv", "new": "new.csv"}
BUILT_IN = ["ease_tuned", "itemknn_tuned", "random"]
GATE = {"gate": "old", "gate_on": ["ndcg", "lift", "recall"], "tolerance": {"recall": "10%"}}
SEED, METRICS = 3, ["spade", "serendipity", "spade_swapped"]
CONFIG = GATE | {
    "data": {"given": FILES | {"threshold": 4}},
    "lists": RECS,
    "algorithms": [*RECS, *BUILT_IN],
    "seeds": [SEED],
    "max_k": 10,
    "metrics": METRICS,
}
WORDS = [
    *("score", *(f"--{name}={file}" for name, file in FILES.items()), "--threshold=4", "--k=10"),
    *("--recs", *RECS.values(), f"--baselines={','.join(BUILT_IN)}", f"--seed={SEED}"),
    *("--gate=old", "--gate-on=ndcg,lift,recall", "--tolerance=recall=10%"),
    *(f"--metrics={','.join(METRICS)}", "--out=out"),
]
TABLES = ("metrics", "tests", "lift", "reference_curve", "segments", "checks", "breakdown")
TABLES += ("top_hits", "gate", "gate_groups", "model_lift", "model_curves", "matched")
TABLES += ("exposure", "item_exposure")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("one-path"), np.random.default_rng(0)
    log = pa.concat_tables(Generator(users=500, items=150, mean_length=30).interactions())
    tables = split_log(log.select(["user", "item"]).to_pandas())
    split = load(**tables).split
    for name, neighbours in (("old", 50), ("new", 1)):
        tables[name] = lists_table(ItemKNN(neighbours).lists_for(split, 14), split).to_pandas()
    for name in PARTS:
        tables[name]["rating"] = rng.choice([2, 5], len(tables[name]), p=[0.2, 0.8])
    tables["exclude"] = tables["old"].sample(60, random_state=0)[["user", "item"]]
    tables["groups"] = tables["test"][["user"]].drop_duplicates()
    tables["groups"]["group"] = tables["groups"].user.str[-1].astype(int) % 2
    # A repeat, a cold test user, a list for a user who is in no file, and an unknown item.
    extra = {
        "train": tables["train"].query("rating == 5").head(1).to_csv(header=False, index=False),
        "test": "cold,1,5",
        "new": "cold,1,1,2\ncold,nothing,2,1\nstranger,1,1,1",
    }
    for name, table in tables.items():
        (folder / f"{name}.csv").write_text(table.to_csv(index=False) + extra.get(name, ""))
    return Project(folder, CONFIG)


@pytest.fixture(autouse=True)
def in_its_folder(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def test_score_and_the_workflow_write_the_same_tables(project):
    project.run()
    assert main(WORDS) == 3
    for name in TABLES:
        theirs = pd.read_csv(f"out/{name}.csv")
        assert len(theirs), name
        pd.testing.assert_frame_equal(project.table(name).drop(columns="dataset"), theirs, obj=name)
    # What tuning chose is a table of its own in the workflow, and a note in `score`.
    chosen = [
        f"{row.algorithm}: validation users chose {row.hyperparameter} {row.value}"
        for row in project.table("hyperparameters").itertuples()
    ]
    notes = [*project.table("notes").note, *chosen]
    assert sorted(notes) == sorted(pd.read_csv("out/notes.csv").note)
    messages = [
        sorted(
            own.query("code != 'tuned-settings'")[
                ["kind", "code", "text", "values"]
            ].values.tolist()
        )
        for own in (project.table("messages"), pd.read_csv("out/messages.csv"))
    ]
    assert messages[0] == messages[1]
    settings = [
        json.loads((project.folder / folder / "settings.json").read_text())
        for folder in ("out", "results/tables")
    ]
    assert settings[0] == settings[1]
    for name in ("report.html", "tables/findings.txt"):
        assert "Do not ship new: " in (project.results / name).read_text()


def test_each_seed_gives_the_values_of_evaluate_with_no_outside_lists_lift_or_checks(project):
    """Built-in models skip the rows that the threshold dropped, whoever else is in the run."""
    variant = {"models": {"narrow": {"model": "itemknn", "neighbours": 1}}, "gate": "ease"}
    output = project.run(
        **variant,
        algorithms=["ease", "random", "narrow"],
        gate_on=["ndcg"],
        tolerance={},
        seeds=[1, 2],
        lift=False,
        checks=False,
        results_dir="plain",
    )
    by_seed = pd.read_csv("plain/tables/seeds.csv").query("k == 10")
    by_seed = by_seed.set_index(["seed", "algorithm", "metric"]).value
    for seed in (1, 2):
        evaluator = Evaluator(**FILES, threshold=4, k=10, metrics=METRICS, lift=False, seed=seed)
        result = evaluator.evaluate(
            {"narrow": ItemKNN(1)}, baselines=["ease", "random"], gate="ease", gate_on=["ndcg"]
        )
        for row in result.metrics.query("k == 10").itertuples():
            assert by_seed[seed, row.algorithm, row.metric] == pytest.approx(row.value)
    # Both seeds have the same users and lists, so the second must not narrow the interval.
    columns = ["algorithm", "verdict", "change", "ci_low", "ci_high", "n_users"]
    pd.testing.assert_frame_equal(
        pd.read_csv("plain/tables/gate.csv")[columns], result.gate[columns]
    )
    assert "Tuning" not in output
    for name in ("lift", "checks"):
        path = project.folder / "plain" / "tables" / f"{name}.csv"
        assert not path.exists() or len(path.read_text().splitlines()) <= 1


def test_methods_and_the_published_rerankers_are_the_same_in_both(project):
    methods = {"methods": {"knn": ["new", "random"]}, "rerank_baselines": "old"}
    project.run(**methods, algorithms=[*RECS, "random"], results_dir="methods")
    flags = "--method=knn=new,random", "--rerank-baselines=old", "--baselines=random"
    assert main([*WORDS, *flags, "--out=methods-out"]) == 3
    for name in ("metrics", "tests", "matched"):
        ours = pd.read_csv(f"methods/tables/{name}.csv").drop(columns="dataset")
        pd.testing.assert_frame_equal(ours, pd.read_csv(f"methods-out/{name}.csv"), obj=name)
    assert set(ours.a) == {"knn", "mmr", "sog", "popularity_penalty"}


def test_shards_change_no_table_and_a_name_and_a_reference_are_shown(project):
    changes = {"algorithms": list(RECS), "metrics": ["all", "spade_swapped", "spade_fitted"]}
    changes |= {"names": {"new": "Our model"}, "reference": "popularity"}
    project.run(results_dir="one", **changes)
    assert "shard 1" in project.run(results_dir="two", shards=2, **changes)
    tables = printed_tables(project.folder / "one")
    assert printed_tables(project.folder / "two") == tables
    assert "Our model" in tables["table.tex"]
    assert "Reference of the lift: Popularity" in tables["table.tex"]


@pytest.mark.parametrize(
    ("name", "row"),
    [("new.csv", "\ncold,2,3,high"), ("test.csv", "\nx,1,2,3"), ("exclude.csv", None)],
)
def test_errors(project, capsys, name, row):
    """Validation pairs, which only the workflow takes, must not hide misspelt exclusions."""
    text = (path := project.folder / name).read_text()
    first = pd.read_csv("history.csv", dtype=str).iloc[0]
    path.write_text(text + row if row else f"user,item\n{first.user:0>6},{first['item']}\n")
    pd.read_csv("history.csv").groupby("user").head(1).to_csv("validation.csv", index=False)
    data = {"given": CONFIG["data"]["given"] | {"validation": "validation.csv"}}
    try:
        with pytest.raises(InputError) as error:
            evaluate(**FILES, threshold=4, recs=RECS, k=10)
        assert main(WORDS) == 1
        assert str(error.value) in capsys.readouterr().err
        target = f"broken/given/seed-{SEED}/lists/new.parquet"
        assert str(error.value) in project.run(target, fails=True, data=data, results_dir="broken")
    finally:
        path.write_text(text)
