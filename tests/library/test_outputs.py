"""We replace or remove only what we wrote."""

import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from support import build

from spade_eval import InputError, evaluate
from spade_eval.cli.main import main
from spade_eval.records.folder import RECORDS, Record, read_record, read_records, writing
from spade_eval.records.ledger import Ledger
from spade_eval.records.provenance import digest_of


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build.frame(build.EXAMPLE).to_csv("train.csv", index=False)
    build.frame({"u6": "bc"}).to_csv("test.csv", index=False)
    build.ranked({"u6": "cbd"}).to_csv("recs.csv", index=False)
    return ["--train", "train.csv", "--test", "test.csv", "--recs", "recs.csv", "--k", "2"]


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (["score"], ["notes.csv", "table.tex", "report.html", "figures/groups.png"]),
        (["score"], ["settings.json", "per_user.parquet", "lift.csv", "figures/segments.pdf"]),
        (["explain", "--user", "u6"], ["plane.png", "explain.csv"]),
    ],
)
def test_a_users_files_are_named_before_any_work(words, tmp_path, capsys, command, names):
    (tmp_path / "figures").mkdir()
    for name in names:
        (tmp_path / name).write_text("mine")
    (tmp_path / "train.csv").write_text("reading this would fail")
    before = contents(tmp_path)
    assert main([*command, *words, "--out", "."]) == 1
    error = capsys.readouterr().err
    assert all(name in error for name in names)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("with_records", [True, False])
def test_a_rerun_removes_our_old_files_and_keeps_added_ones(words, tmp_path, with_records):
    assert main(["score", *words, "--out", "out"]) == 0
    added = [tmp_path / "out" / name for name in ("figures/curves-training-loss.png", "draft.tex")]
    for path in added:
        path.write_text("mine")
    if not with_records:
        shutil.rmtree(tmp_path / "out" / RECORDS)
        # The release that kept no records wrote none of these.
        for stem in [
            "lift",
            "reference_curve",
            "checks",
            "plane",
            "methods",
            "messages",
            "summary",
        ]:
            for path in list((tmp_path / "out").rglob(f"{stem}.*")):
                path.unlink()
    assert main(["score", *words, "--metrics", "recall", "--out", "out"]) == 0
    assert [path.read_text() for path in added] == ["mine", "mine"]
    assert not (tmp_path / "out" / "figures" / "curves-spade.png").exists()


def test_a_table_that_no_record_vouches_for_is_copied_before_it_is_replaced(words, tmp_path):
    assert main(["score", *words, "--out", "out", "--metrics", "recall", "--no-checks"]) == 0
    shutil.rmtree(tmp_path / "out" / RECORDS)
    # These are newer than the records.
    for name in ("methods.md", "methods.tex", "messages.csv", "summary.md", "summary.json"):
        (tmp_path / "out" / name).unlink()
    table = tmp_path / "out" / "table.tex"
    table.write_text(edited := table.read_text() + "% my caption")
    assert main(["score", *words, "--out", "out"]) == 0
    assert (tmp_path / "out" / RECORDS / "replaced" / "table.tex").read_text() == edited


def test_an_output_that_was_edited_or_is_an_input_is_kept(words, tmp_path, capsys):
    assert main(["score", *words, "--out", "out"]) == 0
    before = contents(tmp_path)
    assert main(["score", *words, "--primitive", "out/top_hits.csv", "--out", "out"]) == 1
    assert "overwrite the input out/top_hits.csv" in capsys.readouterr().err
    result = evaluate(train="train.csv", test="test.csv", recs={"m": "out/top_hits.csv"}, k=2)
    with pytest.raises(InputError, match="overwrite the input"):
        result.save("out")
    assert contents(tmp_path) == before
    (tmp_path / "out" / "table.tex").write_text("polished for the paper")
    with pytest.raises(InputError, match=r"changed since: out/table\.tex"):
        evaluate(train="train.csv", test="test.csv", recs={"m": "recs.csv"}, k=2).save("out")


def test_a_record_cannot_point_outside_its_folder(tmp_path):
    with writing(tmp_path / "out", "work") as stage:
        (stage / "a").write_text("same")
    (tmp_path / "a").write_text("same")
    record = tmp_path / "out" / RECORDS / "work.json"
    record.write_text(json.dumps({"files": {"../a": json.loads(record.read_text())["files"]["a"]}}))
    with writing(tmp_path / "out", "work") as stage:
        (stage / "b").write_text("new")
    assert (tmp_path / "a").exists()


def test_the_record_of_a_rule_that_is_gone_does_not_speak_for_its_files(tmp_path):
    def job(name, files, inputs=()):
        record = Record(inputs={file: digest_of(tmp_path / file) for file in inputs}, recipe="r")
        with writing(tmp_path, name, record) as stage:
            for file, text in files.items():
                (stage / file).write_text(text)

    for version, rule in (("1", "old rule"), ("2", "new rule")):
        job("summary", {"summary.zip": version})
        job(rule, {"same.csv": "same", "other.csv": version}, ["summary.zip"])
    assert Ledger(tmp_path).leftovers() == []
    Ledger(tmp_path).set_aside(["summary"])
    assert sorted(path.name for path in tmp_path.glob("_out-of-date/*")) == [
        "other.csv",
        "same.csv",
    ]


def test_what_a_running_job_has_staged_is_not_read_as_a_record(tmp_path):
    with writing(tmp_path, "work") as stage:
        (stage / "a.json").write_text("{}")
        assert read_records(tmp_path) == {}
    assert list(read_records(tmp_path)) == ["work"]


@pytest.fixture(params=["with locks", "without locks"])
def file_system(request, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    if request.param == "without locks":
        monkeypatch.setattr("fcntl.flock", flock)


@pytest.mark.parametrize("goes_on", [True, False])
def test_of_two_overlapping_attempts_the_earlier_is_refused(tmp_path, file_system, goes_on):
    later = writing(tmp_path, "work")
    with pytest.raises(InputError, match="another run"), writing(tmp_path, "work") as stage:
        (stage / "a").write_text("earlier")
        (its_stage := later.__enter__()).joinpath("a").write_text("later")
        if goes_on:
            (stage / "b").write_text("earlier")
    (its_stage / "b").write_text("later")
    later.__exit__(None, None, None)
    assert [(tmp_path / name).read_text() for name in "ab"] == ["later", "later"]
    assert not list((tmp_path / RECORDS / ".partial").iterdir())


def test_results_saved_into_one_folder_at_once_leave_one_whole_set(words, tmp_path, file_system):
    def save(name):
        try:
            return results[name].save("out") and name
        except InputError as error:
            assert "another run" in str(error)

    files = {"train": "train.csv", "test": "test.csv", "k": 2, "lift": False, "checks": False}
    results = {n: evaluate(**files, recs={n: "recs.csv"}, metrics=["ndcg"]) for n in "abc"}
    with ThreadPoolExecutor(3) as pool:
        saved = list(pool.map(save, results))
    [name] = {*pd.read_csv("out/metrics.csv").algorithm}
    assert name in saved and {*pd.read_parquet("out/per_user.parquet").algorithm} == {name}
    recorded = read_record(tmp_path / "out", "score").files
    assert {file: digest_of(tmp_path / "out" / file) for file in recorded} == recorded
    assert {"report.html", "table.tex", "settings.json"} <= recorded.keys()
