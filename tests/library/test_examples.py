"""The users that a report shows, against the values of all users and the input itself."""

import re

import pandas as pd
import pytest
from support import build, generated

from spade_eval import evaluate
from spade_eval.cli.main import main


@pytest.fixture(scope="module")
def given():
    items = generated.split().items.to_pylist()
    titles = pd.DataFrame({"item": items, "title": [f"Film {item}" for item in items]})
    recs = generated.recs("random", "itemknn", "ease", "popularity")
    return generated.frames() | {"recs": recs, "titles": titles, "k": 10, "lift": False}


@pytest.fixture(scope="module")
def gated(given):
    return evaluate(**given, table_k=5, metrics=["spade"], gate="itemknn")


def per_user(result, metric):
    rows = result.per_user[result.per_user.k == result.summary.k]
    return rows.pivot(index="user", columns="algorithm", values=metric)


def test_the_extremes_are_those_of_all_users_against_the_gates_baseline(gated):
    found = {}
    for one in gated.summary.examples.users:
        for change in one.changes:
            values = per_user(gated, change.metric).loc[one.user]
            assert change.difference == pytest.approx(values[change.candidate] - values.itemknn)
            found[change.metric, change.difference > 0] = change.difference
    expected = {}
    for metric in ("ndcg", "spade"):
        values = per_user(gated, metric)
        differences = values.sub(values.itemknn, axis=0).stack()
        expected |= {(metric, False): differences.min(), (metric, True): differences.max()}
    assert found == pytest.approx(expected)


def test_typical_users_are_nearer_to_the_means_than_most(gated):
    typical = [one.user for one in gated.summary.examples.users if not one.changes]
    values = pd.concat([per_user(gated, "ndcg"), per_user(gated, "spade")], axis=1)
    far = (((values - values.mean()) / values.std()) ** 2).sum(axis=1)
    assert len(typical) == 2
    assert (far.rank(pct=True)[typical] < 0.2).all()


def test_an_example_holds_the_users_own_rows_by_title(given, gated):
    def films(frame, user):
        return [f"Film {item}" for item in frame.item[frame.user == user]]

    for one in gated.summary.examples.users:
        assert sorted(one.history) == sorted(films(given["history"], one.user))
        assert sorted(one.held_out) == sorted(films(given["test"], one.user))
        for own in one.lists:
            assert [e.title for e in own.entries] == films(given["recs"][own.algorithm], one.user)[
                :5
            ]
            hits = [entry for entry in own.entries if entry.title in one.held_out]
            assert hits == [entry for entry in own.entries if entry.is_hit]
            spade = sum(hit.distance for hit in hits) / max(len(hits), 1)
            assert spade == pytest.approx(per_user(gated, "spade")[own.algorithm][one.user])
            assert own.spade == pytest.approx(spade)


@pytest.mark.parametrize("metric", ["spade", "recall"])
def test_without_a_gate_the_pair_is_accurate_and_is_named(given, metric, tmp_path):
    recs = given["recs"] | {"copy": given["recs"]["ease"]}
    result = evaluate(**given | {"recs": recs}, metrics=[metric])
    examples = result.summary.examples
    assert (examples.baseline, examples.candidates) == ("ease", ["itemknn"])
    assert {own.spade is None for one in examples.users for own in one.lists} == {metric != "spade"}
    page = result.save(tmp_path).read_text()
    assert "those of ItemKNN against EASE, which has the highest NDCG" in page
    assert "ItemKNN loses most NDCG here" in page


@pytest.fixture
def words(tmp_path):
    tables = {
        "train": build.frame(build.EXAMPLE),
        "history": build.frame({"v": "e"}),
        "test": build.frame({"v": "bc", "new": "a"}),
        "recs": pd.DataFrame({"user": "v", "item": ["a", "gone", "c", "b"], "rank": [1, 2, 3, 4]}),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    files = [word for name in tables for word in (f"--{name}", str(tmp_path / f"{name}.csv"))]
    return ["explain", *files, "--baselines", "popularity", "--out", str(tmp_path / "out")]


def columns(folder):
    page = (folder / "out" / "explain.html").read_text()
    parts = re.findall(r'<div class="(?:un)?ranked">(.*?)</div>', page, re.S)
    return [" ".join(re.sub("<[^>]*>", " ", part).split()) for part in parts]


def test_explain_sets_a_baseline_beside_the_lists(words, tmp_path):
    assert main([*words, "--user", "v"]) == 0
    history, mine, popular, held_out = columns(tmp_path)
    assert (history, held_out) == ("History 1 item e", "Went on to choose 2 items b c")
    # NDCG is (1 / log2(4) + 1 / log2(5)) / (1 + 1 / log2(3)).
    assert mine == "recs 2 hits, SPADE 0.4167, NDCG 0.5706 a gone c hit 0.500 b hit 0.333"
    assert popular.startswith("Popularity 2 hits, SPADE 0.4167")


def test_explain_shows_a_user_without_a_plane_and_leaves_no_old_figure(words, tmp_path, capsys):
    assert main([*words, "--user", "v"]) == main([*words, "--user", "new"]) == 0
    _, mine, popular, _ = columns(tmp_path)
    assert mine == "recs no list"
    assert popular.startswith("Popularity 1 hit, NDCG 1.000 a hit")
    assert "has no plane" in capsys.readouterr().out
    assert not (tmp_path / "out" / "plane.png").exists()
