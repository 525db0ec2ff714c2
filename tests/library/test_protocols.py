from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.build import as_sets, pairs
from support.messages import said

from spade_eval import InputError
from spade_eval.core.store import pair_tables, write_tables
from spade_eval.datasets.filters import draw_users, k_core
from spade_eval.datasets.formats.generated import Generator
from spade_eval.datasets.prepare import prepare, read_parts, split_for_seed
from spade_eval.datasets.protocols import cutoff_time, split_by_time, split_users

LOG = {f"u{n}": [f"i{item}" for item in range(n % 12 + 1)] for n in range(103)}


def test_the_k_core_repeats_until_nothing_changes():
    core = k_core(pairs({"u1": "ab", "u2": "ab", "u3": "bc", "u4": "cd"}), 2)
    assert as_sets(core) == {"u1": set("ab"), "u2": set("ab")}


@given(
    st.dictionaries(
        st.sampled_from("uvwxyz"), st.sets(st.sampled_from("abcde"), min_size=1), min_size=3
    )
)
def test_the_k_core_is_the_union_of_all_dense_parts(log):
    expected = set()
    for users in (chosen for size in range(2, 7) for chosen in combinations(log, size)):
        shared = {i for i, n in Counter(i for user in users for i in log[user]).items() if n >= 2}
        if all(len(log[user] & shared) >= 2 for user in users):
            expected |= {(user, item) for user in users for item in log[user] & shared}
    if expected:
        assert {
            (u, i) for u, own in as_sets(k_core(pairs(log), 2)).items() for i in own
        } == expected
    else:
        with pytest.raises(InputError, match=r"2-core of \d+ interactions .* Lower .* `core`"):
            k_core(pairs(log), 2)


def test_strong_generalization():
    train, history, test = map(as_sets, split_users(pairs(LOG), seed=1).values())
    assert len(train) == 82
    assert set(train) | set(test) == set(LOG)
    assert not set(train) & set(test)
    visible = {1: 0, 2: 1, 3: 2, 4: 3, 5: 4, 6: 5, 7: 6, 8: 7, 9: 8, 10: 8, 11: 9, 12: 10}
    for user, held_out in test.items():
        seen = history.get(user, set())
        assert sorted([*seen, *held_out]) == sorted(LOG[user])
        assert len(seen) == visible[len(LOG[user])]


def test_a_split_depends_on_its_seed_and_not_on_order_or_repeats():
    def split(log, seed):
        return [as_sets(part) for part in split_users(pairs(log), seed).values()]

    shuffled = {user: LOG[user][::-1] * 2 for user in reversed(LOG)}
    assert split(shuffled, 1) == split(LOG, 1) != split(LOG, 2)


def test_a_named_item_is_held_out():
    for seed in range(5):
        assert "i3" in as_sets(split_users(pairs(LOG), seed, held_out={"u11": "i3"})["test"])["u11"]


def test_the_user_cap_draws_anew_for_each_seed_and_keeps_whole_profiles():
    first, second = (
        as_sets(draw_users({"all": pairs(LOG)}, 20, 1, seed)["all"]) for seed in (1, 2)
    )
    assert len(first) == len(second) == 20
    assert set(first) != set(second)
    assert all(own == set(LOG[user]) for user, own in first.items())
    assert len(as_sets(draw_users({"all": pairs(LOG)}, 10_000, 1, 1)["all"])) == 103


def test_the_split_by_time_looks_at_no_later_row_for_its_core():
    log = pairs({"u": "abcac", "v": "abcz", "w": "ab"})
    times = np.array([1, 1, 1, 5, 5, 1, 1, 5, 5, 1, 5])
    parts = {name: as_sets(part) for name, part in split_by_time(log, times, 5, core=2).items()}
    assert parts["train"] == {"u": set("ab"), "v": set("ab")}
    assert (parts["history"], parts["test"]) == ({"v": set("ab")}, {"v": set("cz")})
    with pytest.raises(InputError, match="one side of the cutoff"):
        split_by_time(log, times, 9, core=2)


def test_cutoffs():
    seconds = np.arange(10) + 1.6e9
    assert cutoff_time(seconds, None, 0.8) == 1.6e9 + 8
    assert cutoff_time(seconds, "2021-01-01", 0.8) == 1_609_459_200
    assert cutoff_time(seconds * 1000, "2021-01-01", 0.8) == 1_609_459_200_000
    assert cutoff_time(seconds, 20210101, 0.8) == 1_609_459_200


def test_leave_last_out(tmp_path):
    rows = [
        *[("u", "a", 5, 1), ("u", "b", 5, 2), ("u", "a", 5, 3), ("u", "c", 1, 4)],
        *[("v", "a", 5, 1), ("v", "b", 5, 7), ("v", "c", 5, 7), ("w", "a", 5, 9)],
    ]

    def splits(rows):
        columns = dict(
            zip(("user", "item", "rating", "time"), zip(*rows, strict=True), strict=True)
        )
        write_tables(tmp_path / "log", [pa.table(columns)])
        core = prepare(tmp_path / "log", threshold=4, core=1, last_out=True)
        assert said(core.notes, "tied-latest-items") == [{"users": 1}]
        stored = (t for name, own in core.parts.items() for t in pair_tables(own, part=name))
        write_tables(tmp_path / "core", stored)
        drawn = (split_for_seed(read_parts(tmp_path / "core"), seed)[0] for seed in range(12))
        return [{name: as_sets(part) for name, part in parts.items()} for parts in drawn]

    found = splits(rows)
    assert found == splits(rows[::-1])
    assert {item for parts in found for item in parts["test"]["v"]} == set("bc")
    for parts in found:
        history = {"u": {"a"}, "v": set("abc") - parts["test"]["v"]}
        assert (parts["test"]["u"], len(parts["test"]["v"])) == ({"b"}, 1)
        assert (parts["history"], parts["train"]) == (history, history | {"w": {"a"}})


def test_generated_data_are_seeded_long_tailed_and_clustered():
    generator = Generator(users=3000, items=2000, mean_length=20, discoveries=2)
    log = pa.concat_tables(generator.interactions()).to_pandas()
    assert log.equals(pa.concat_tables(generator.interactions()).to_pandas())
    assert not log.duplicated(["user", "item"]).any()
    ordinary = log[~log.planted]
    assert len(ordinary) / 3000 == pytest.approx(20, rel=0.1)
    # 1 / (rank + 50) gives the top tenth log(5) / log(41) of the draws.
    assert (ordinary.item <= 200).mean() == pytest.approx(0.43, abs=0.07)
    clusters = (ordinary.item % 8).groupby(ordinary.user)
    assert clusters.agg(lambda own: own.value_counts(normalize=True).max()).mean() > 0.5
    assert log[log.planted].item.min() > 1000
