"""The default five data sets, from small archives on a loopback server."""

import re

import pandas as pd
import pytest
from support import official
from support.project import Project, ending, last_lines, unchecked_files
from support.server import serving, sources

DOWNLOADS = official.downloads()
ANSWERS = {name: content for files in DOWNLOADS.values() for name, content in files.items()}
TOKEN = "hf_secret_value"
QUICK = {"seeds": [1], "algorithms": ["popularity"], "metrics": ["spade"], "lift": False}


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    with serving(ANSWERS) as server:
        data = sources(server.url, DOWNLOADS)
        for file in data["mind"]["files"].values():
            file.update(token_host=server.host, url=f"{file['url']}?key={TOKEN}")
        data["netflix"]["max_users"] = 60
        data["ml-20m"]["raw_counts"] = official.COUNTS
        user, item = official.LOG[official.LOG.user == official.LOG.user.mode()[0]].iloc[0][
            ["user", "item"]
        ]
        data["ml-1m"]["case_studies"] = [{"user": str(user), "item": str(item), "label": "Space"}]
        config = {"seeds": [1], "accept_licenses": ["mind"], "data": data}
        project = Project(
            tmp_path_factory.mktemp("paper") / "with spaces",
            config,
            environment={"HF_TOKEN": TOKEN},
        )
        project.output, project.server = project.run(), server
        yield project


def test_every_data_set_has_every_metric_at_every_k(paper):
    metrics = paper.table("metrics")
    assert list(metrics) == [
        "dataset",
        "algorithm",
        "metric",
        "k",
        "value",
        "ci_low",
        "ci_high",
        "n_users",
    ]
    spade = metrics[metrics.metric == "spade"]
    assert len(spade) == 5 * 6 * 30
    spade = spade.dropna(subset="ci_low")  # with very few hits, there is no interval
    assert len(spade) > 0 and (spade.ci_low <= spade.value).all()
    assert (spade.value <= spade.ci_high).all()
    assert set(metrics[metrics.metric == "serendipity_content"].dataset) == set(DOWNLOADS) - {
        "netflix"
    }
    for dataset in DOWNLOADS:
        assert {"plane.png", "curves-spade.pdf"} <= {
            p.name for p in (paper.results / "figures" / dataset).iterdir()
        }
    assert (paper.results / "figures" / "ml-1m" / "case-study-1.png").exists()


def test_the_report_has_one_table_of_all_data_sets_and_examples_that_name_their_seed(paper):
    across = (paper.results / "tables" / "datasets.md").read_text()
    assert re.findall(r"^\| (\S+) \| EASE", across, re.M) == [
        *("CiteULike", "MIND", "ML-1M", "ML-20M", "Netflix")
    ]
    page = (paper.results / "report.html").read_text()
    assert len(re.findall(r"User \w+ in seed 1: typical", page)) == 2 * len(DOWNLOADS)
    assert set(paper.table("top_hits").seed) == {1}


def test_the_same_ratings_give_the_same_numbers_in_two_formats(paper):
    metrics = paper.table("metrics").set_index("dataset")
    pd.testing.assert_frame_equal(
        *(metrics.loc[name].reset_index(drop=True) for name in ("ml-1m", "ml-20m"))
    )


def test_sizes_after_each_step(paper):
    sizes = paper.table("sizes").set_index(["dataset", "step"])
    for dataset in DOWNLOADS:
        assert sizes.loc[dataset, "raw"].drop("seed").to_dict() == official.COUNTS
    assert sizes.interactions["ml-1m", "threshold"] == (official.LOG.rating >= 4).sum()
    assert [sizes.users["netflix", step] for step in ("user draw", "train", "test")] == [60, 48, 12]


def test_stages_meet_in_parquet_with_the_original_ids(paper):
    lists = pd.read_parquet(paper.results / "mind" / "seed-1" / "lists" / "ease.parquet")
    assert list(lists) == ["user", "item", "rank", "score"]
    assert (lists.user[0][0], lists.item[0][0], lists["rank"][0]) == ("U", "N", 1)


def test_other_files_than_the_official_ones_get_no_verdict(paper):
    verdicts = paper.table("reproduction").groupby("dataset").verdict.agg(set)
    assert verdicts["ml-1m"] == {"no verdict"}
    assert verdicts["ml-20m"] <= {"agrees", "differs"}
    assert "the files differ from the official ones" in paper.output


def test_the_token_is_sent_and_written_nowhere(paper):
    assert {name[:4] for name, token in paper.server.requests if token} == {"MIND"}
    written = [
        path for path in paper.folder.rglob("*") if path.is_file() and path.name != "test.yaml"
    ]
    assert [path for path in written if TOKEN.encode() in path.read_bytes()] == []
    assert TOKEN not in paper.output


def test_the_names_that_are_checked_cover_all_that_it_writes(paper):
    assert unchecked_files(paper) == []


def test_a_second_run_has_no_jobs(paper):
    assert "Nothing to be done" in paper.run()
    assert len(paper.server.requests) == len(ANSWERS)


def test_without_its_licence_mind_is_left_out_and_that_is_said(paper):
    output = paper.run("results/tables/table.md", accept_licenses=[])
    assert "accept_licenses: [mind]" in last_lines(output)
    for name in ("table.md", "table.tex", "notes.csv"):
        assert "MIND was left out" in (paper.results / "tables" / name).read_text()
    assert "mind" not in set(paper.table("metrics").dataset)


def test_the_report_covers_what_ran_and_the_next_run_fills_the_gap(tmp_path):
    placed = {f"data/citeulike/{name}": content for name, content in DOWNLOADS["citeulike"].items()}
    placed["data/ml-20m/ratings.csv"] = b"userId,movieId,rating,timestamp\n1,2,3,4\n1,2,three,4\n"
    official.place(tmp_path, placed)
    with serving({}) as server:
        datasets = {"datasets": ["citeulike", "ml-1m", "ml-20m"]}
        project = Project(tmp_path, QUICK | datasets | {"data": sources(server.url, DOWNLOADS)})
        output = project.run(fails=True)
        for words in ("answered 404", "ratings.csv, line 3", "run the same command"):
            assert words in last_lines(output)
        assert ending(project.results) in output
        assert "Traceback" not in output
        assert set(project.table("metrics").dataset) == {"citeulike"}
        for name in ("report.html", "tables/table.md", "tables/notes.csv"):
            text = (project.results / name).read_text()
            assert re.search("ML-1M is missing: could not download.*404", text)
            assert re.search("ML-20M is missing: .*line 3", text)
        assert {name: (tmp_path / name).read_bytes() for name in placed} == placed

        server.answers.update(ANSWERS)
        official.place(tmp_path / "data", official.ml_20m_members())
        assert "on citeulike" not in project.run()
        assert set(project.table("metrics").dataset) == set(datasets["datasets"])
        assert "is missing" not in (project.results / "report.html").read_text()

        # The summary of ML-20M is still there, but no longer of these files.
        official.place(tmp_path, placed)
        project.run(fails=True)
        assert set(project.table("metrics").dataset) == {"citeulike", "ml-1m"}
        assert not [
            *project.results.glob("ml-20m/tables/*"),
            *project.results.glob("*/ml-20m/*.png"),
        ]


def test_a_bad_config_stops_before_any_job(tmp_path):
    output = Project(tmp_path, {"spade": {"alfa": 2}}).run("--dry-run", fails=True)
    assert "did you mean 'alpha'" in output
    assert "Traceback" not in output
