"""Warnings, findings and notes keep their codes and values wherever they go."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.build import score

from spade_eval.core.masks import Masks
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details, write_tables
from spade_eval.records.atomic import read_json, write_json
from spade_eval.report.document import Section, read_section, write_section
from spade_eval.runtime.messages import Message
from spade_eval.workflow.code import PACKAGE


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


def test_the_docs_list_every_code_and_no_other():
    made = r'Message\(\s*"([^"]+)"'
    in_source = {c for path in PACKAGE.rglob("*.py") for c in re.findall(made, path.read_text())}
    tables = re.findall(r"^\|.*", (PACKAGE.parents[1] / "docs/messages.md").read_text(), re.M)
    cells = [
        row.split("|")[1 if row.startswith("| `") and row.count("|") > 3 else 2] for row in tables
    ]
    assert set(re.findall(r"`([a-z-]+)`", " ".join(cells))) == in_source


def test_python_the_json_and_the_folder_give_the_same_messages(tmp_path):
    result = score({"v": "b", "w": "c"}, {"v": "bz"}, history={"v": "e", "w": "a"}, k=3, lift=False)
    assert {
        "kind": "note",
        "code": "short-lists",
        "text": "m: 1 list shorter than 3",
        "values": {"k": 3, "lists": 1, "algorithm": "m"},
    } in result.messages
    assert json.loads(result.to_json())["messages"] == result.messages
    stored = pd.read_csv(
        result.save(tmp_path).with_name("messages.csv"), converters={3: json.loads}
    )
    assert stored.to_dict("records") == result.messages
    sentences = [*result.warnings, *result.findings, *result.notes]
    assert sentences == list(stored.text) and {type(text) for text in sentences} == {str}
