"""Every argument of `evaluate` of a wrong type or range gives an InputError."""

import inspect
import math

import numpy as np
import pytest
from support import build

from spade_eval import Evaluator, InputError, evaluate

SOUND = {
    "train": build.frame(build.EXAMPLE),
    "test": build.frame({"u6": "bc"}),
    "recs": {"m": build.ranked({"u6": "cbd"})},
    "k": 3,
}


@pytest.mark.parametrize(
    "name",
    sorted(
        {*inspect.signature(evaluate).parameters, *inspect.signature(Evaluator).parameters}
        - {"split"}
    ),
)
@pytest.mark.parametrize(
    "value", [object(), [[1]], {None: None}, math.nan, "nonsense", b"x"], ids=type
)
def test_no_argument_takes_nonsense(name, value):
    with pytest.raises(InputError):
        evaluate(**SOUND | {name: value})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"spade": {"alfa": 2}}, "did you mean 'alpha'"),
        ({"spade": {"alpha": "2"}}, "alpha must be a number"),
        ({"spade": {"similarity": 1}}, "similarity must be text"),
        ({"threads": -1}, "threads must be a whole number"),
        ({"table_k": 2.5}, "table_k must be a whole number"),
        ({"table_k": 4}, "from 1 to 3, not 4"),
        ({"k": True}, "K must be a whole number"),
        ({"metrics": []}, "one or more names"),
        ({"shared_scale": "false"}, "true or false"),
        ({"layout": {"colums": {}}}, "did you mean 'columns'"),
        ({"layout": {"columns": ["user"]}}, "`columns` must map roles"),
        ({"layout": {"encoding": 8}}, "`encoding` must be text"),
        ({"baselines": ["eas"]}, "did you mean 'ease'"),
        ({"gate": "m", "tolerance": {"ndcg": 5}}, "a share below 1"),
        ({"tolerance": {"ndcg": 0.1}}, "needs the name of the lists"),
        ({"gate": "m"}, "needs other lists"),
        ({"reference": "ease", "lift": False}, "a reference serves the lift"),
        ({"train": None}, "train must be a data frame"),
        ({"recs": None, "primitive": "ease"}, "recs must map"),
    ],
)
def test_the_error_names_the_argument(given, message):
    with pytest.raises(InputError, match=message):
        evaluate(**SOUND | given)


def test_a_dict_is_a_layout_and_any_whole_number_is_a_cutoff():
    train = SOUND["train"].rename(columns={"user": "who"})
    given = {"train": train, "layout": {"columns": {"user": "who"}}, "table_k": np.float64(2)}
    assert evaluate(**SOUND | given).value("m", "recall") == 1
