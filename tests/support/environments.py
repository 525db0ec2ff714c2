"""What each conda environment holds, and what the rules that use it import."""

import re
import sys

import yaml

from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.models.registry import MODELS
from spade_eval.workflow.code import imports_of, library_files
from support.project import ROOT

LOADED_BY_NAME = dict.fromkeys(("data/read", "data/read_items"), tuple(FORMATS.values()))
LOADED_BY_NAME["models/fit"] = [path.partition(":")[0] for path in MODELS.values()] + [
    "spade_eval.models.rerank"
]


def pins(name):
    entries = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"]
    return {n.removesuffix("-base"): v for n, v, *_ in (re.split("=+", entry) for entry in entries)}


def scripts_by_environment():
    rules = "\nrule ".join(path.read_text() for path in (ROOT / "workflow" / "rules").glob("*.smk"))
    found = {}
    for rule in re.split(r"^(?:use )?rule ", rules, flags=re.M):
        for script in re.findall(r'(?:code\(\s*"|scripts/)(\w+/\w+)', rule):
            environment = re.search(r"envs/(\w+)\.yaml|$", rule)[1] or "compute"
            found.setdefault(environment, set()).add(script)
    return found


def files_of(script):
    path = ROOT / "scripts" / f"{script}.py"
    files = library_files([*imports_of(path), *LOADED_BY_NAME.get(script, ())])
    return [path, *(file for file in files if file.suffix == ".py")]


def outside_packages(script):
    names = {module.partition(".")[0] for path in files_of(script) for module in imports_of(path)}
    packages = {"yaml": "pyyaml", "llvmlite": "numba", "markupsafe": "jinja2"}
    return {packages.get(n, n) for n in names - {"spade_eval", *sys.stdlib_module_names}}
