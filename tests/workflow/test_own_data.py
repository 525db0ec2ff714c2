"""A user's own log, split and lists."""

import json
import subprocess
from datetime import date

import pandas as pd
import pytest
from support import fork_server, official
from support.project import ROOT, Project, ending, last_lines

from spade_eval import evaluate

PARTS = ("train", "history", "test")
SHOP = {
    "path": "my ratings.csv",
    "columns": {"user": "Customer", "item": "SKU"},
    "threshold": 3.5,
    "features": "categories.csv",
    "core": 3,
}
CONFIG = {
    "datasets": ["shop"],
    "algorithms": ["popularity", "mine"],
    "seeds": [1],
    "lists": {"mine": "my-lists/{dataset}/seed-{seed}.csv"},
    "data": {
        "shop": SHOP,
        "timed": SHOP | {"split": "time", "cutoff": date(2023, 1, 1)},
        "ready": {part: f"results/shop/seed-1/{part}.parquet" for part in PARTS},
        "weak": {part: f"results/timed/seed-1/{part}.parquet" for part in ("train", "test")},
    },
}
LOG = official.LOG.assign(
    user=official.LOG.user.map("{:04}".format),
    item=official.LOG.item.astype(str),
    rating=official.LOG.rating - 0.5,
    time=pd.to_datetime(official.LOG.time, unit="s"),
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("own"), CONFIG)
    log = LOG.rename(columns={"user": "Customer", "item": "SKU", "time": "Date"})
    text = log.to_csv(sep=";", decimal=",", index=False, date_format="%d.%m.%Y")
    (project.folder / "my ratings.csv").write_text(f"Export;;\n{text}\n", encoding="utf-8-sig")
    items = pd.DataFrame(official.ITEMS)
    items.assign(labels=items.labels.str.join("|") + "|" + items.title).to_csv(
        project.folder / "categories.csv", index=False
    )
    project.run("splits", datasets=["shop", "timed"], seeds=[1, 2])
    example = [fork_server.python(), ROOT / "examples" / "implicit_lists.py"]
    subprocess.run(
        [*example, "results/shop/seed-1", "my-lists/shop/seed-1.csv"],
        cwd=project.folder,
        check=True,
    )
    project.output = project.run()
    return project


def exported(project, dataset):
    return {
        part: pd.read_parquet(project.results / dataset / "seed-1" / f"{part}.parquet")
        for part in PARTS
    }


def as_set(table):
    return set(zip(table.user, table.item, strict=True))


def test_the_log_is_read_as_saved_and_ids_come_back_unchanged(project):
    kept = as_set(pd.concat(exported(project, "shop").values()))
    assert kept <= as_set(LOG[LOG.rating >= 3.5])
    assert len(kept) > 0.9 * (LOG.rating >= 3.5).sum()
    assert (
        "my ratings.csv: skipped 1 line above the header"
        in (project.results / "report.html").read_text()
    )


def test_outside_lists_join_the_comparison(project):
    metrics = project.table("metrics").query("k == 10").set_index(["algorithm", "metric"]).value
    assert metrics["mine", "ndcg"] > 0
    assert 0 < metrics["mine", "serendipity_content"] < metrics["mine", "precision"]
    assert ("mine", "spade_fitted") not in metrics


def test_the_workflow_and_evaluate_give_identical_per_user_values(project):
    folder = project.results / "shop" / "seed-1"
    recs = {
        "popularity": folder / "lists" / "popularity.parquet",
        "mine": project.folder / "my-lists/shop/seed-1.csv",
    }
    result = evaluate(
        **exported(project, "shop"), recs=recs, features=project.folder / "categories.csv"
    )
    for name, own in result.per_user.groupby("algorithm"):
        stored = pd.read_parquet(folder / "scores" / f"{name}.parquet")
        pd.testing.assert_frame_equal(
            own.drop(columns="algorithm").reset_index(drop=True), stored, check_exact=True
        )


def test_lists_made_for_another_seed_are_refused(project):
    output = project.run(
        "results/shop/seed-2/lists/mine.parquet",
        lists={"mine": "my-lists/shop/seed-1.csv"},
        fails=True,
    )
    assert "another split or seed" in last_lines(output)


def test_other_features_refit_nothing(project):
    jobs = project.planned(data={"shop": SHOP | {"titles": "categories.csv"}})
    assert "Reading the items of shop" in jobs
    assert not [job for job in jobs if job.startswith(("Fitting", "Splitting"))]


def test_the_split_by_time(project):
    parts, early = exported(project, "timed"), LOG.time < "2023-01-01"
    assert as_set(parts["train"]) <= as_set(LOG[early])
    assert as_set(parts["test"]) == as_set(
        LOG[~early & (LOG.rating >= 3.5) & LOG.user.isin(parts["train"].user)]
    )
    assert as_set(parts["history"]) == as_set(
        parts["train"][parts["train"].user.isin(parts["test"].user)]
    )


def test_a_ready_made_split_is_used_as_it_is(project):
    project.run("splits", datasets=["ready", "weak"])
    for copy, original in (("ready", "shop"), ("weak", "timed")):
        for part, table in exported(project, copy).items():
            pd.testing.assert_frame_equal(table, exported(project, original)[part])


def test_tuning_sees_the_features_and_the_configured_primitive_model(project):
    def values(**changes):
        grids = {"ease": {"l2": [5]}, "slim": None, "itemknn": None}
        changes["tuning"] |= {"grids": grids}
        project.run(choice := "results/shop/seed-1/tuning/ease.json", **changes)
        tried = json.loads((project.folder / choice).read_text())["tried"]
        return [entry[changes["tuning"]["metric"]] for entry in tried]

    assert min(values(tuning={"metric": "serendipity_content"})) > 0
    # No list is unexpected beside itself.
    itself, other = values(tuning={"metric": "unexpectedness"}, primitive="ease")
    assert itself == 0 < other


def test_leave_last_out_on_a_file_with_settings_of_its_own(project):
    LOG.to_csv(project.folder / "u.data", sep="\t", header=False, index=False)
    file = {"path": "u.data", "header": False, "columns": {"rating": 3, "time": 4}}
    project.run(
        "splits",
        datasets=["last"],
        data={"last": {"path": file, "split": "leave-last-out", "core": 1}},
    )
    tested = exported(project, "last")["test"].merge(LOG)
    assert len(tested) == (LOG.groupby("user").size() > 1).sum()
    assert (tested.time == tested.user.map(LOG.groupby("user").time.max())).all()


def test_the_exported_validation_split_divides_train(project):
    inner = pd.concat(map(pd.read_parquet, project.results.glob("shop/seed-2/validation/*")))
    assert as_set(inner) == as_set(pd.read_parquet(project.results / "shop/seed-2/train.parquet"))


def test_a_log_runs_without_a_config_and_the_printed_one_means_the_same(tmp_path):
    official.LOG.to_csv(tmp_path / "My ratings.csv", index=False)

    def run(*words):
        quick = ["--config", "seeds=1", "algorithms=ease", "metrics=spade"]
        command = [fork_server.python(), "-m", "spade_eval", "run", *words, *quick]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    first = run("--data", "My ratings.csv", "--threshold", "3")
    assert first.stderr.endswith(ending(tmp_path / "results"))
    assert len(first.stderr.splitlines()) < 30
    (tmp_path / "spade-eval.yml").write_text(first.stdout.split("\n\n")[1])
    assert "Nothing to be done" in run().stderr


def test_lists_made_for_an_earlier_split_of_the_same_users_are_refused(project):
    changed = {"shop": SHOP | {"history_share": 0.5}}
    output = project.run("results/shop/seed-1/lists/mine.parquet", data=changed, fails=True)
    assert "the split has changed since my-lists/shop/seed-1.csv" in output
