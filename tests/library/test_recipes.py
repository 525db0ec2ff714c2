"""Each recipe of docs/recipes.md, run as printed on what its tool gives.

implicit and ranx are the real tools. The others are stand-ins that have the tool's layout,
and tests/peers runs the recipes for the large tools against the real ones.
"""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace as Stub

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix
from support.build import frame, ranked
from support.files import TRAIN, write
from support.recipes import PAGE, RECIPES, run_command, run_python

TEST, LISTS = {"u1": "b", "u2": "d"}, {"u1": "bc", "u2": "cd"}
# Numbered in another order than that of the ids, so that a lost mapping shows.
USERS, ITEMS = ["u5", "u2", "u3", "u1", "u4"], list("ecdab")
SCORED = ranked(LISTS).assign(score=[0.9, 0.4, 0.8, 0.1])


def numbered(by_user, users=USERS, items=ITEMS):
    rows = frame(by_user)
    return rows.user.map(users.index).to_numpy(), rows.item.map(items.index).to_numpy()


def matrix(by_user, values=1.0, users=USERS, items=ITEMS):
    cells = numbered(by_user, users, items)
    return csr_matrix((np.ones(len(cells[0])) * values, cells), (len(users), len(items)))


class Tensor:
    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self.values


def with_id_suffix(table):
    return table.rename(columns={"user": "user_id", "item": "item_id"})


def lenskit():
    rows = [
        {"user_id": user, "items": own.drop(columns="user_id").to_dict("records")}
        for user, own in with_id_suffix(SCORED).groupby("user_id")
    ]
    train, test = (with_id_suffix(frame(part)).assign(rating=3.5) for part in (TRAIN, TEST))
    recs = Stub(to_arrow=lambda: pa.Table.from_pylist(rows))
    dataset = Stub(interaction_table=lambda *, format, original_ids: train)
    return {"split": Stub(train=dataset, test_df=test), "recs": recs}


def recpack():
    scenario = Stub(
        full_training_data=Stub(binary_values=matrix(TRAIN)),
        test_data_in=Stub(binary_values=matrix({user: TRAIN[user] for user in TEST})),
        test_data_out=Stub(binary_values=matrix(TEST)),
    )
    scores = matrix({"u1": "abc", "u2": "acd"}, np.array([3, 2, 1] * 2))
    return {"scenario": scenario, "algorithm": Stub(predict=lambda X: scores)}


def rectools():
    train, test = (
        with_id_suffix(frame(part)).assign(weight=1.0, datetime=pd.Timestamp("2024-01-01"))
        for part in (TRAIN, TEST | {"u1": "ab"})
    )
    model = Stub(recommend=lambda users, dataset, **settings: with_id_suffix(SCORED))
    return {"train": train, "test": test, "dataset": None, "model": model}


def elliot():
    tables = {
        "train.tsv": frame(TRAIN).assign(rating=4.0, timestamp=881250949),
        "test.tsv": frame(TEST).assign(rating=5.0, timestamp=881250950),
        "ItemKNN.tsv": SCORED.drop(columns="rank"),
    }
    for name, table in tables.items():
        table.to_csv(name, sep="\t", header=False, index=False)


def lightgcn():
    for name, part in (("train.txt", TRAIN), ("test.txt", TEST)):
        lines = ([USERS.index(user), *map(ITEMS.index, own)] for user, own in part.items())
        Path(name).write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    top = Tensor([[*map(ITEMS.index, own)] for own in LISTS.values()])
    return {"top": top, "users": [*map(USERS.index, LISTS)]}


def spark():
    entries = [
        [{"movieId": item, "rating": 2.0 - place} for place, item in enumerate(own)]
        for own in LISTS.values()
    ]
    names = {"user": "userId", "item": "movieId"}
    tables = {
        "train": frame(TRAIN).rename(columns=names).assign(rating=4.0),
        "test": frame(TEST).rename(columns=names).assign(rating=4.0),
        "lists": pd.DataFrame({"userId": list(LISTS), "recommendations": entries}),
    }
    for name, table in tables.items():
        parts = {
            f"{name}/part-0000{n}-c000.snappy.parquet": rows.to_parquet(index=False)
            for n, rows in enumerate((table[:1], table[1:]))
        }
        write(Path(), parts | {f"{name}/_SUCCESS": "", f"{name}/._SUCCESS.crc": "crc"})


RANX = """
import pickle, sys
from ranx import Qrels, Run

qrels = Qrels({"u1": {"b": 1}, "u2": {"c": 0, "d": 1}})
run = Run({"u1": {"c": 0.4, "b": 0.9}, "u2": {"c": 0.8, "d": 0.1}}, name="bm25")
qrels.save("qrels.trec")
run.save("run.trec")
pickle.dump((qrels.to_dict(), run.to_dict()), sys.stdout.buffer)
"""


def ranx():
    # In a process of its own, because compiling ranx takes a minute.
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1", "IR_DATASETS_HOME": str(Path.cwd())}
    qrels, run = pickle.loads(subprocess.check_output([sys.executable, "-c", RANX], env=plain))
    return {"qrels": Stub(to_dict=lambda: qrels), "run": Stub(to_dict=lambda: run)}


def language_model():
    [shown] = re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)
    other = {"user": "u2", "items": ["a", "nothing real", "d"]}
    Path("answers.jsonl").write_text(shown + json.dumps(other))


TOOLS = {
    "LensKit": lenskit,
    "RecPack": recpack,
    "RecTools": rectools,
    "Elliot": elliot,
    "LightGCN": lightgcn,
    "Spark": spark,
    "ranx": ranx,
    "A language model": language_model,
}


def ndcg_of(language, code, names):
    if language == "sh":
        values = run_command(code, "--metrics", "ndcg")
    else:
        values = run_python(code, names)["result"].metrics
    return values.query("metric == 'ndcg' and k == 10").value.item()


@pytest.mark.parametrize("tool", sorted(RECIPES.keys() - {"implicit", "RecBole", "Cornac"}))
def test_a_recipe_gives_the_value_worked_by_hand(tmp_path, monkeypatch, tool):
    monkeypatch.chdir(tmp_path)
    write(tmp_path)
    names = TOOLS[tool]()
    scoring = [block for block in RECIPES[tool] if re.search(r"evaluate\(|spade-eval", block[1])]
    found = [ndcg_of(language, code, names) for language, code in scoring]
    assert found and found == pytest.approx([(1 + 1 / np.log2(3)) / 2] * len(found))


def test_the_recipe_for_implicit_agrees_with_its_own_ndcg():
    from implicit.evaluation import ndcg_at_k
    from implicit.nearest_neighbours import BM25Recommender

    lots = np.random.default_rng(0).random((200, 60))
    train, test = csr_matrix((lots < 0.2) * (1 + lots)), csr_matrix((lots > 0.98) * 1.0)
    model = BM25Recommender(K=5)
    model.fit(train, show_progress=False)
    [recipe] = RECIPES["implicit"]
    found = ndcg_of(*recipe, {"train": train, "test": test, "model": model})
    assert found == pytest.approx(ndcg_at_k(model, train, test, K=10, show_progress=False))
    assert found > 0
