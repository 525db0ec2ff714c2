"""A split keeps how often each pair of train and history occurred."""

import pandas as pd

from spade_eval.inputs.loading import load

TRAIN = pd.DataFrame({"user": list("uuuuvvww"), "item": list("abaabbcd")})
TEST = pd.DataFrame({"user": ["u"], "item": ["c"]})


def test_repeated_rows_are_counted_and_train_stays_binary():
    split = load(train=TRAIN, test=TEST, catalogue=list("0abcd")).split
    assert split.counts.train.toarray().tolist() == [
        [0, 3, 1, 0, 0],
        [0, 0, 2, 0, 0],
        [0, 0, 0, 1, 1],
    ]
    assert split.counts.history.toarray().tolist() == [[0, 3, 1, 0, 0]]
    assert set(split.train.data) == {1}


def test_a_history_has_its_own_counts():
    history = pd.DataFrame({"user": "u", "item": list("abb")})
    split = load(train=TRAIN.drop_duplicates(), history=history, test=TEST).split
    assert split.counts.history.toarray().tolist() == [[1, 2, 0, 0]]
    assert set(split.counts.train.data) == {1}
