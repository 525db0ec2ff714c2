"""summary.json for a pipeline's scripts, and summary.md for a pull request."""

import hashlib
import json
import re
import tomllib
from dataclasses import replace
from html import unescape

import pytest
from markdown_it import MarkdownIt
from support import build
from support.project import ROOT

from spade_eval import evaluate
from spade_eval.report.files import write_tables_of
from spade_eval.runtime.messages import Message

USERS = [f"v{n}" for n in range(400)]
OLD = {user: "a" + "cdec"[n % 4] for n, user in enumerate(USERS)}
JOINER = "\u2060"
AWKWARD = [
    "@octocat and @org/team",
    "#12 GH-3 !4 :tada: me@example.com",
    "https://example.com www.example.com [a](b) ![a](b)",
    "</details><img src=x> <!-- &amp;",
    "a | b \\| `c` **d** _e_ ~f~ $g$ \\",
    "1. one\n\n/close",
]


def scored(new="ab", name="new", **options):
    given = {"train": build.frame(build.EXAMPLE), "test": dict.fromkeys(USERS, ("a",))}
    given["history"] = build.frame({})
    given |= {"gate": "old", "gate_on": ["ndcg"], "metrics": ["ndcg"], "checks": False, "k": 2}
    recs = {"old": build.ranked(OLD), name: build.ranked(dict.fromkeys(USERS, new))}
    return evaluate(**given | options, recs=recs)


def strictly(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_json_has_the_version_the_verdict_the_codes_and_the_checksums(tmp_path):
    build.frame(build.EXAMPLE).to_csv(train := tmp_path / "train.csv", index=False)
    result = scored(train=train)
    result.save(tmp_path / "out")
    found = strictly((tmp_path / "out" / "summary.json").read_text())
    assert found == strictly(result.to_json())
    assert (tmp_path / "out" / "summary.md").read_text() == result.to_markdown()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert found["version"] == project["version"]
    assert found["inputs"] == {str(train): hashlib.sha256(train.read_bytes()).hexdigest()}
    assert found["verdict"] == found["gate"]["candidates"]["new"]["verdict"] == "pass"
    assert found["codes"][:3] == ["gate-passed", "narrower-lists", "what-changed"]
    assert found["exposure"][0]["baseline_value"] is None


def test_a_run_has_the_worst_verdict_and_each_data_sets_results(tmp_path):
    results = {"good": scored(), "bad": scored("bf"), "plain": scored(gate=None, gate_on=None)}
    summaries = [
        replace(one.summary, about=replace(one.summary.about, name=name, label=name))
        for name, one in results.items()
    ]
    write_tables_of(tmp_path, summaries, [Message("missing-from-report", "One is missing.")])
    found = strictly((tmp_path / "summary.json").read_text())
    assert found["verdict"] == "fail"
    assert {"missing-from-report", "gate-passed", "gate-failed"} <= set(found["codes"])
    assert found["datasets"] == {name: strictly(one.to_json()) for name, one in results.items()}
    assert found["datasets"]["plain"]["verdict"] is None
    text = (tmp_path / "summary.md").read_text()
    assert re.findall(r"(?m)^#+ (?:.*: )?(\w+)$", text) == ["fail", *results]
    assert "One is missing." in text


@pytest.mark.parametrize("text", AWKWARD)
def test_names_and_titles_stay_text_in_the_markdown(text):
    def rendered(name):
        titles = build.frame({name: "b"}).rename(columns={"user": "title"})
        return (
            MarkdownIt()
            .enable(["table", "strikethrough"])
            .render(scored(name=name, titles=titles).to_markdown())
        )

    plain, page = rendered("NAME"), rendered(text)
    assert re.findall("<[^>]*>", page) == re.findall("<[^>]*>", plain)
    # Code hosts search the rendered text for these.
    words = unescape(re.sub("<[^>]*>", " ", page))
    assert not re.search(r"@\w|[#!]\d|GH-\d|://|www\.|:\w+:|^/", words, re.M)
    shown = " ".join(words.replace(JOINER, "").split())
    assert shown.count(" ".join(text.split())) == plain.count("NAME")
