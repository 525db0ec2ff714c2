"""What a newcomer reads first, on the terminal and on the page."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from support import generated
from support.messages import said

from spade_eval import evaluate
from spade_eval.cli.main import main
from spade_eval.report.sections import report_page
from spade_eval.report.tables import segments_table, short_table

FRAMES = generated.frames()
USERS = FRAMES["test"].user.drop_duplicates()
GROUPS = pd.DataFrame({"user": USERS, "group": np.where(np.arange(len(USERS)) < 40, "new", "old")})


def candidates():
    """`cold` is EASE, but for the new users."""
    ease, random = generated.recs("ease", "random").values()
    cold = pd.concat([ease[~ease.user.isin(USERS[:40])], random[random.user.isin(USERS[:40])]])
    return {"live": ease, "cold": cold}


def scored(recs, **options):
    return evaluate(**FRAMES | {"k": 10, "metrics": ["spade"], "lift": False} | options, recs=recs)


def text_of(result, until="<h2>Details"):
    page = report_page("Report", [result.summary], [[]]).partition("</h1>")[2].partition(until)[0]
    return " ".join(html.unescape(re.sub(r"<wbr>", "", page)).split())


def test_the_terminal_is_short_and_ends_with_the_verdict(tmp_path, capsys):
    words = ["score", "--out", f"{tmp_path}/out", "--gate", "live", "--k", "10", "--recs"]
    for name, table in (candidates() | FRAMES).items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        words += [f"--{name}"] * (name in FRAMES) + [f"{tmp_path}/{name}.csv"]
    assert main([*words, "--no-checks"]) in (3, 4)
    short = capsys.readouterr().out
    assert len(short.splitlines()) <= 28 and "user = user" not in short and "gini" not in short
    assert re.match(r"(FAIL|INCONCLUSIVE): Do not ship cold", short.split("\n\n")[-1])
    main([*words, "--no-lift", "--verbose"])
    assert {"user = user", "gini"} <= set(re.findall("user = user|gini", capsys.readouterr().out))


def test_the_terminal_shows_the_chosen_metrics_and_what_was_dropped():
    lists = pd.concat(
        [FRAMES["history"].assign(rank=0).groupby("user").head(1), candidates()["live"]]
    )
    result = scored({"m": lists[["user", "item", "rank"]]}, metrics=["recall", "gini"])
    assert re.search(r"Model +Recall +Gini", str(result))
    assert f"removed {said(result, 'history-items-removed')[0]['items']} history" in str(result)


def test_a_failing_group_is_in_the_first_line_and_in_the_gates_table():
    loose = {"ndcg": 0.4, "spade": 0.9}
    result = scored(candidates(), gate="live", groups=GROUPS, tolerance=loose)
    assert set(result.gate.verdict) == {"pass"}
    loss = -result.summary.gate.groups.query("group == 'new' and metric == 'ndcg'").change.item()
    line = f"Do not ship cold: it is {loss:.0%} less accurate for the group 'new'."
    assert said(result, "gate-failed")[0]["headline"] == line
    page = text_of(result)
    assert page.startswith(f'<p class="verdict fail"><b>Fail. {line}')
    assert re.search(rf"NDCG in 'new'</td><td[^>]*>-{loss:.0%} fail", page)


def test_many_candidates_are_counted_first():
    recs = candidates() | dict.fromkeys("ab", candidates()["live"])
    assert text_of(scored(recs, gate="live", gate_on="ndcg")).startswith(
        '<p class="headline">Of 3 candidates, 2 pass and 1 fails.'
    )


@pytest.mark.parametrize("gate", [None, "live"])
def test_the_first_screen_explains_its_terms_or_leaves_them_out(gate):
    recs = generated.recs("ease", "itemknn", k=100)
    page = text_of(scored({"live": recs["ease"], "knn": recs["itemknn"]}, lift=True, gate=gate))
    assert not re.search(r"@\d|\braw\b|\bl2\b|K =", page, re.I)
    page = re.sub(r"(accuracy|serendipity) \((NDCG|SPADE)\)", "", page)
    for term in ("NDCG", "SPADE", "A curve", "The model lift"):
        first = re.search(term.split()[-1], page).start()
        assert page[first:].startswith(f"{term.split()[-1]}</b>"), term
    assert "spade-eval explain --user" in page and "--table-k" in page


def test_a_users_own_lists_are_told_apart_from_our_models_of_that_name():
    recs = generated.recs("random", "itemknn", k=100)
    result = scored({"popularity": recs["random"], "ease_tuned": recs["itemknn"]}, lift=True)
    table = short_table(result.summary)
    assert [row[0].text for row in table.rows] == ["popularity (yours)", "ease_tuned (yours)"]
    assert "Popularity has" in table.notes[0]
    [found] = said(result, "model-lift")
    assert "ease_tuned" in found["above"] | found["on"] | found["below"]


def test_groups_sort_as_people_would_and_each_value_has_its_own_count():
    newcomers = pd.DataFrame({"user": list("abcde"), "item": FRAMES["test"].item.iloc[0]})
    weeks = ["week 10"] * 35 + ["week 2"] * 30
    groups = pd.DataFrame({"user": [*newcomers.user, *USERS[:60]], "group": weeks})
    test = pd.concat([FRAMES["test"], newcomers])
    table = segments_table(scored(generated.recs("ease"), test=test, groups=groups).summary)
    assert table.header[2:] == ["Users", "NDCG", "Hit rate", "Users", "SPADE"]
    counts = [[row[i].text for i in (0, 2, 5)] for row in table.rows]
    assert counts == [["week 2", "30", "30"], ["week 10", "35", "30"]]


def test_a_users_test_items_include_every_marked_hit():
    train = {f"t{n}": [f"i{i:02}" for i in range(n, 40, 3)] for n in range(3)}
    wanted = [f"i{i:02}" for i in range(1, 30)]
    given = {"train": train, "history": {"u": ["i00"]}, "test": {"u": wanted}, "k": 12}
    result = scored({"m": {"u": wanted[-12:]}}, **given, table_k=12, checks=False)
    shown = text_of(result, "never").partition("Went on to choose")[2].partition("</ul>")[0]
    assert re.findall(r"i\d\d", shown) == wanted[-12:]


def test_a_summed_spade_is_not_called_a_mean():
    for how in ("mean", "sum"):
        page = text_of(scored(generated.recs("ease"), spade={"aggregate": how}), "never")
        assert len(re.findall("mean distance", page, re.I)) == 2 * (how == "mean")


@pytest.mark.parametrize("kind", [str, int])
def test_rows_that_are_sorted_by_item_raise_no_note_on_their_order(kind):
    lists = generated.recs("ease")["ease"].drop(columns="rank").astype({"item": kind})
    by_item = scored({"m": lists.sort_values(["user", "item"])}, checks=False)
    assert not said(by_item, "rows-against-scores")
    shuffled = lists.sample(frac=1, random_state=0).sort_values("user", kind="stable")
    assert said(scored({"m": shuffled}, checks=False), "rows-against-scores")


def test_the_page_gives_the_values_of_a_reference_that_is_no_row():
    recs, options = generated.recs("random"), {"lift": True, "reference": "ease"}
    as_row = scored(recs, **options, baselines=["ease"])
    assert "The reference," not in short_table(as_row.summary).notes[0]
    spade, ndcg = (as_row.value("ease", metric) for metric in ("spade", "ndcg"))
    expected = f"The reference, EASE, has SPADE {spade:.4f} and NDCG {ndcg:.4f}, over {len(USERS)} "
    assert expected in short_table(scored(recs, **options).summary).notes[0]


def test_a_model_that_matches_the_reference_only_once_reranked_is_said_to_be_less_accurate():
    deep = generated.recs("ease", k=100)["ease"][["user", "item", "rank"]]
    # The best five move out of the top 10, from where re-ranking can fetch them.
    buried = deep.assign(rank=deep["rank"].where(deep["rank"] > 5, deep["rank"] + 10.5))
    buried = buried.assign(rank=buried.groupby("user")["rank"].rank(method="first"))
    result = scored({"m": buried}, lift=True, reference="ease", baselines=["ease"])
    loss = 1 - result.value("m", "ndcg") / result.value("ease", "ndcg")
    expected = f"without re-ranking, accuracy is below the reference's by {loss:.0%} for m."
    assert expected in text_of(result, until='<p class="terms">')
    assert expected in " ".join(str(result).split())
    assert "without re-ranking" not in str(scored({"m": deep}, lift=True, reference="ease"))
