"""Warnings, findings and notes keep their codes and values wherever they go."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

from spade_eval.core.masks import Masks
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details, write_tables
from spade_eval.records.atomic import read_json, write_json
from spade_eval.report.document import Section, read_section, write_section
from spade_eval.runtime.messages import Message


def through_json(path, message):
    write_json(path, {"notes": [message]})
    return read_json(path)["notes"][0]


def through_parquet(path, message):
    write_tables(path, [pa.table({"user": ["a"]})], {"notes": (message,)})
    return read_details(path)["notes"][0]


def through_zip(path, message):
    write_object(path, [Masks(notes=[message])])
    return read_object(path)[0].notes[0]


def through_section(path, message):
    write_section(path, Section("Study", [], [message]))
    return read_section(path).findings[0]


def through_pickle(_, message):
    return pickle.loads(pickle.dumps(message))


@pytest.mark.parametrize(
    "through", [through_json, through_parquet, through_zip, through_section, through_pickle]
)
def test_a_message_comes_back_from_storage_as_it_was(tmp_path, through):
    values = {"rows": np.int64(3), "share": np.float32("nan"), "text": ("{é}",), "code": {"a": 0.5}}
    back = through(tmp_path / "stored", Message("some-code", "3 rows", **values))
    assert (back, back.code) == ("3 rows", "some-code")
    assert back.values == {"rows": 3, "share": None, "text": ["{é}"], "code": {"a": 0.5}}
