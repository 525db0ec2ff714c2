"""A tiny shop, and the three ways in which its files and their settings can be given."""

from pathlib import Path

import pytest

from spade_eval import File, evaluate
from spade_eval.cli.inputs import given_inputs
from spade_eval.cli.main import build_parser
from spade_eval.core.lists import lists_table
from spade_eval.core.store import pair_tables
from spade_eval.datasets.formats import ready_split
from spade_eval.datasets.formats.source import Source
from spade_eval.inputs.loading import import_lists
from spade_eval.inputs.reader import layout_from
from support.config import plan

TRAIN = "user,item\n1,10\n1,20\n2,10\n2,20\n2,30\n3,10\n3,30\n4,10\n4,40\n5,40\n5,3000\n"
TEST = "user,item\n1,3000\n3,20\n5,30\n"
TOP = {1: (3000, 30, 40), 3: (20, 40, 3000), 5: (10, 30, 20)}
ROWS = [(user, item, rank) for user, own in TOP.items() for rank, item in enumerate(own, 1)]
RECS = "user,item,rank\n" + "".join(f"{u},{i},{rank}\n" for u, i, rank in ROWS)
# Two users hit at rank 1 and one at rank 2: (2 + 1 / log2(3)) / 3.
NDCG = pytest.approx(0.87698, abs=1e-5)
METRICS = ["ndcg", "spade", "novelty"]


def place(files):
    """Write files whose names start with their part, as in test.qrels or recs/part-0.csv."""
    paths = {}
    for name, content in ({"train": TRAIN, "test": TEST, "recs": RECS} | files).items():
        path = Path(name if "." in name else f"clean/{name}.csv")
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        top = name.split("/")[0]
        paths[top.split(".")[0]] = top if "." in name else str(path)
    return paths


def _evaluated(given):
    metrics = METRICS + ["content_distance"] * (given.get("features") is not None)
    return evaluate(**given, k=3, metrics=metrics, lift=False, checks=False)


def in_python(paths, layout, own):
    given = {part: File(path, **own.get(part, {})) for part, path in paths.items()}
    result = _evaluated(given | {"recs": {"m": given["recs"]}, "layout": layout})
    return result, result.summary.notes


def _text(value):
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def by_command(paths, layout, own):
    words = ["score", "--out", "out"]
    for part, path in paths.items():
        words += [f"--{part}", f"m={path}" if part == "recs" else path]
    for role, column in layout.get("columns", {}).items():
        words += [f"--{role}-column", _text(column)]
    words += ["--no-header"] * ("header" in layout)
    for key in layout.keys() - {"columns", "header"}:
        words += [f"--{key.replace('_', '-')}={value}" for value in _text(layout[key]).split(",")]
    for part, settings in own.items():
        flat = settings.get("columns", {}) | {k: v for k, v in settings.items() if k != "columns"}
        words += ["--read", part, *(f"{key}={_text(value)}" for key, value in flat.items())]
    result = _evaluated(given_inputs(build_parser().parse_args(words)))
    return result, result.summary.notes


def by_config(paths, layout, own):
    """What the workflow's jobs read under this config. Their tables are then scored."""
    files = {part: {"path": path} | own.get(part, {}) for part, path in paths.items()}
    lists = {"m": files.pop("recs")}
    planned = plan(data={"shop": files | layout}, lists=lists, algorithms=["m"])
    notes = []
    pairs, split, *_ = ready_split.read_own_split(Source([], planned.reading("shop"), notes))
    items = ready_split.items(Source([], planned.reading("shop", items=True), notes))
    parts = {name: next(pair_tables(own)) for name, own in pairs.items()}
    source, shared = planned.outside_lists("shop", "1", "m"), layout_from(planned.layout("shop"))
    read = import_lists(source, "m", split, 3, shared, *[items] * ("titles" in paths))
    given = parts | {"recs": {"m": lists_table(read, split)}}
    if "features" in paths:
        given["features"] = items
    return _evaluated(given), notes + [note.prefixed(algorithm="m") for note in read.notes]


WAYS = {"python": in_python, "command": by_command, "config": by_config}
