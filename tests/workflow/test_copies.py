"""Results carry their own record: they can be copied and moved, and live among a user's files."""

import os
import random
import shutil
import time

import pandas as pd
import pytest
from support import official
from support.project import Project, printed_tables

SHOP = {"path": "ratings.csv", "threshold": 3}
CONFIG = {
    "algorithms": ["ease", "random"],
    "seeds": [1],
    "max_k": 10,
    "metrics": ["spade"],
    "data": {"shop": SHOP},
}
STORAGE_PLUGIN = """
from snakemake_interface_storage_plugins import storage_object, storage_provider

class StorageProvider(storage_provider.StorageProviderBase):
    is_valid_query = staticmethod(lambda q: storage_provider.StorageQueryValidationResult(q, True))

class StorageObject(storage_object.StorageObjectRead, storage_object.StorageObjectWrite): ...

StorageProvider.__abstractmethods__ = frozenset()
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"), CONFIG)
    official.LOG.to_csv(project.folder / "ratings.csv", index=False)
    project.run()
    return project


def without_snakemakes_notes(project, folder):
    shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns(".*"))
    return Project(folder, CONFIG)


@pytest.fixture
def copy(original, tmp_path):
    return without_snakemakes_notes(original, tmp_path / "copy")


def redate(folder, offset):
    now = time.time()
    for path in sorted(folder.rglob("*")):
        os.utime(path, (moment := now + offset(), moment))


def fitted(jobs):
    return {job.split()[1] for job in jobs if job.startswith("Fitting")}


def test_an_unchanged_copy_reruns_nothing_under_any_name(copy):
    copy.results.rename(copy.folder / "moved")
    (copy.folder / "moved" / "shop" / "interactions.parquet").unlink()
    assert "Nothing to be done" in copy.run(results_dir="moved")


@pytest.mark.parametrize("offset", [-9e4, 9e4])
def test_a_half_finished_folder_is_finished_whatever_its_dates(copy, tmp_path, offset):
    """With all dates equal, Snakemake alone would see nothing to do. Unzipping gives late ones."""
    changed = {"data": {"shop": SHOP | {"threshold": 4}}}
    copy.run("results/shop/core.parquet", **changed)
    moved = without_snakemakes_notes(copy, tmp_path / "moved")
    redate(moved.folder, lambda: offset)
    jobs = moved.planned(**changed)
    assert fitted(jobs) == {"ease", "random", "popularity"}
    assert {"Splitting shop, seed 1", "Writing the tables and the report"} <= jobs


def test_a_change_to_a_copy_reruns_what_it_affects(copy):
    assert fitted(copy.planned(models={"ease": {"l2": 5}})) == {"ease"}
    jobs = copy.planned(data={"shop": SHOP | {"threshold": 4}})
    assert ("Filtering shop" in jobs, "Reading shop" in jobs) == (True, False)
    assert copy.planned() == set(), "a dry run changes nothing"


def test_other_data_of_the_same_size_and_date_give_a_new_runs_numbers(copy, original, tmp_path):
    """The lists of an algorithm that has left the config stay, and are named as out of date."""
    path = copy.folder / "ratings.csv"
    status = path.stat()
    path.write_text(path.read_text().replace(",5,", ",1,"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    (fresh := Project(tmp_path / "fresh", CONFIG)).folder.mkdir()
    shutil.copy(path, fresh.folder)
    rng = random.Random(0)
    redate(copy.results, lambda: rng.uniform(-9e4, 9e4))
    output = copy.run(algorithms=["ease"])
    assert "earlier settings or data gave, such as results/shop/seed-1/" in output
    fresh.run(algorithms=["ease"])
    assert printed_tables(copy.results) == printed_tables(fresh.results)
    new, old = (own.table("metrics").query("algorithm == 'ease'") for own in (copy, original))
    assert list(new.value.dropna()) != list(old.value.dropna())


def test_a_users_files_stay_and_one_in_the_way_stops_the_run(copy):
    added = ["figures/shop/my-diagram.svg", "studies/paper/draft.tex", "shop/summary/mine.txt"]
    added += ["studies/audit/plan.md", "shop/seed-1/lists/theirs.parquet", "tables/mine.csv"]
    paths = official.place(copy.results, dict.fromkeys(added, b"mine"))
    assert "Cheating" not in copy.run("--forcerun", "summarise")
    assert [path.read_bytes() for path in paths] == [b"mine"] * len(added)

    in_the_way = ["report.html", "figures/shop/groups.png", "logs/report.log"]
    paths = official.place(copy.results, dict.fromkeys(in_the_way, b"mine"))
    output = copy.run("--forceall", fails=True)
    assert all(name in output for name in in_the_way)
    assert "Job " not in output
    assert [path.read_bytes() for path in paths] == [b"mine"] * len(in_the_way)


def test_results_without_a_record_are_made_again(copy):
    (copy.results / "_records" / "shop" / "core.parquet.json").unlink()
    jobs = copy.planned()
    assert ("Reading shop" in jobs, "Filtering shop" in jobs) == (False, True)
    assert fitted(jobs) == {"ease", "random", "popularity"}


def test_a_deleted_figure_is_drawn_again(copy):
    (copy.results / "figures" / "shop" / "groups.pdf").unlink()
    assert copy.planned() == {"Drawing shop", "Writing the tables and the report"}


def test_a_data_set_follows_the_exported_split_that_it_reads(copy):
    parts = {part: f"./results/shop/seed-1/{part}.parquet" for part in ("train", "history", "test")}
    scores = [f"results/{name}/seed-1/scores/ease.parquet" for name in ("shop", "again")]
    for threshold in (3, 4):
        data = {"shop": SHOP | {"threshold": threshold}, "again": parts}
        copy.run(*scores, data=data, algorithms=["ease"], lift=False)
        pd.testing.assert_frame_equal(*(pd.read_parquet(copy.folder / path) for path in scores))


def test_touch_cannot_pass_old_results_off_as_new_and_deleted_ones_come_back(copy):
    copy.run("--touch", models={"ease": {"l2": 5}})
    assert fitted(copy.planned(models={"ease": {"l2": 5}})) == {"ease"}
    copy.run("--delete-all-output")
    assert not [*copy.results.rglob("*.parquet"), *copy.results.glob("report.html")]
    assert "Reading shop" in copy.planned()


def test_a_storage_plugin_is_refused(copy, tmp_path):
    (plugin := tmp_path / "plugins" / "snakemake_storage_plugin_mock").mkdir(parents=True)
    (plugin / "__init__.py").write_text(STORAGE_PLUGIN)
    copy.environment = {"PYTHONPATH": str(plugin.parent)}
    flags = ["--default-storage-provider", "mock", "--default-storage-prefix", "bucket"]
    output = copy.run(*flags, fails=True)
    assert "cannot use a storage plugin" in output
    assert "Traceback" not in output


def test_after_a_failure_no_old_table_figure_or_page_is_left_in_place(copy):
    def shown():
        kinds = (".csv", ".tex", ".md", ".png", ".pdf", ".html")
        paths = (path for path in copy.results.rglob("*") if path.suffix in kinds)
        return {path.relative_to(copy.results): path.read_bytes() for path in paths}

    before = shown()
    output = copy.run(data={"shop": SHOP | {"threshold": 9}}, fails=True)
    assert shown() == {"_out-of-date" / name: content for name, content in before.items()}
    assert "out of date are now in results/_out-of-date" in output


def test_snakemakes_report_marks_results_whose_input_has_changed(copy):
    def is_marked():
        copy.run("--report", "page.html")
        return "OUT OF DATE" in (copy.folder / "page.html").read_text()

    assert not is_marked()
    with (copy.folder / "ratings.csv").open("a") as file:
        file.write("1,2,3,4\n")
    assert is_marked()
