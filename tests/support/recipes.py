"""The recipes and the conventions of docs/recipes.md, as printed."""

import re
import shlex
from pathlib import Path

import pandas as pd

from spade_eval import File, evaluate
from spade_eval.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text()
RECIPES = {
    section.split("\n")[0]: blocks
    for section in PAGE.split("\n## ")[1:]
    if (blocks := re.findall(r"```(python|sh)\n(.*?)```", section, re.DOTALL))
}


def run_python(code, names):
    """The names that the code leaves."""
    exec(code, scope := {"File": File, "evaluate": evaluate} | names)
    return scope


def run_command(code, *more):
    """The metrics that the command writes."""
    assert main([*shlex.split(code.replace("\\\n", ""))[1:], *more]) == 0
    return pd.read_csv("scores/metrics.csv")


def result_of(tool, **names):
    [(_, code)] = RECIPES[tool]
    return run_python(code, names)["result"]


def printed(setting):
    assert f"`{setting}`" in PAGE
    return setting


def alike(tool, metrics):
    """Our values at K = 10 of the metrics that the table calls the same in this tool."""
    [cell] = re.findall(rf"^\| {tool} [\d.]+ \| (.*?) \|", PAGE, re.MULTILINE)
    values = metrics[metrics.k == 10].set_index("metric").value
    return {name: values[name] for name in cell.lower().replace("hit rate", "hit_rate").split(", ")}


def doubts(result):
    """The warnings about the lists, as opposed to those about SPADE or a random split."""
    warnings = [
        one for one in result.summary.warnings if one != result.summary.checks.spade_warning
    ]
    return [one for one in warnings if one.code != "train-later-than-test"]
