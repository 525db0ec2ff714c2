"""Lists are aligned in blocks and with shortcuts. Plain Python must find the same."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import build

from spade_eval import Layout
from spade_eval.core.ids import encode
from spade_eval.inputs import ranking
from spade_eval.inputs.loading import import_lists


@pytest.mark.parametrize("key", ["rank", "score"])
@pytest.mark.parametrize("order", ["best first", "by user", "shuffled"])
@pytest.mark.parametrize("block_rows", [1, 16, 1 << 16])
def test_lists_in_any_order_and_block_size(monkeypatch, key, order, block_rows):
    monkeypatch.setattr(ranking, "BLOCK_ROWS", block_rows)
    rng = np.random.default_rng(0)
    history = {str(user): [*map(str, rng.choice(30, 6))] for user in range(14)}
    split = build.split({"t": [*map(str, range(30))]}, history, dict.fromkeys([*history][2:], "x"))
    wanted = {user: rng.choice(33, rng.integers(1, 12)) for user in range(13)}
    rows = build.ranked(wanted)
    if key == "score":
        rows = pd.DataFrame({"user": rows.user, "item": rows.item, "score": -rows["rank"]})
    if order != "best first":
        rows = rows.sample(frac=1, random_state=0)
    if order == "by user":
        rows = rows.sort_values("user", kind="stable")
    lists = import_lists(rows, "m", split, 5, Layout())
    ids = [*split.items.to_pylist(), *lists.unknown_ids.to_pylist()]
    for user, found in zip(split.users.to_pylist(), lists.items, strict=True):
        distinct = dict.fromkeys(map(str, wanted.get(int(user), ())))
        expected = [item for item in distinct if item not in history[user]][:5]
        assert [ids[position] for position in found if position >= 0] == expected


@pytest.mark.parametrize("numbers", [[10, 9, 0, 2, 10, 1], [3, -1, 3], [2**40, 5]])
def test_integer_ids_are_coded_as_their_text(numbers):
    coded = encode(pa.chunked_array([numbers[:1], numbers[1:]]))
    assert coded.ids.to_pylist() == sorted({*map(str, numbers)})
    assert coded.ids.take(coded.codes).to_pylist() == [*map(str, numbers)]
