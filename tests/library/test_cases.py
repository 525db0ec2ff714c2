import pandas as pd
import pyarrow as pa
from support.official import LOG

from spade_eval.core.ids import encode
from spade_eval.core.pairs import Pairs
from spade_eval.metrics.options import SpadeOptions
from spade_eval.paper.case_section import case_study_blocks
from spade_eval.paper.cases import study_cases

ROWS = LOG[["user", "item"]].astype(str).to_numpy().tolist()


def case(user, position):
    return {"user": user, "item": [i for u, i in ROWS if u == user][position], "label": "Space"}


def study(cases, rows=ROWS):
    pairs = Pairs(*(encode(pa.chunked_array([ids])) for ids in zip(*rows, strict=True)))
    return study_cases(pairs, None, cases, [1, 2], SpadeOptions())


def test_a_second_case_of_one_user_gets_its_own_picture_and_moves_no_other(tmp_path):
    cases = [case("1", 0), case("1", 1), case("2", 0)]
    both, planes = study(cases)
    assert both.distance.notna().sum() == 6
    is_second = (both.user == "1") & (both.item == cases[1]["item"])
    pd.testing.assert_frame_equal(both[~is_second].reset_index(drop=True), study(cases[::2])[0])
    pd.testing.assert_frame_equal(both[is_second].reset_index(drop=True), study([cases[1]])[0])
    *pictures, table = case_study_blocks(tmp_path, "D", both, planes)
    assert sorted(picture.caption.partition(" is held out")[0] for picture in pictures) == sorted(
        f"D, all ratings: user {one['user']} in seed 1: {one['item']}" for one in cases
    )
    assert len(table.rows) == 6


def test_a_user_without_a_plane_is_named_and_given_no_distance(tmp_path):
    alone = [["loner", f"rare {number}"] for number in range(5)]
    lonely = {"user": "loner", "item": "rare 0", "label": "Space"}
    cases, planes = study([lonely, case("1", 0)], ROWS + alone)
    assert cases.distance.isna().tolist() == [True, False] * 2
    _, table = case_study_blocks(tmp_path, "D", cases, planes)
    assert [row[0].text for row in table.rows] == ["1", "1"]
    assert table.notes[0].startswith(
        "rare 0 is left out in seed 1 and 2: user 'loner' has no plane"
    )
