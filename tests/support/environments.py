"""What each conda environment holds, and what the rules that use it import."""

import re
import sys
from textwrap import dedent, indent

import yaml

from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.models.registry import MODELS
from spade_eval.workflow.code import SCRIPTS, code_files, imports_of
from support.project import ROOT

LOADED_BY_NAME = dict.fromkeys(("read", "read_items"), tuple(FORMATS.values()))
LOADED_BY_NAME["fit"] = [path.partition(":")[0] for path in MODELS.values()] + [
    "spade_eval.models.rerank"
]
LOADED_BY_NAME["tune"] = ["spade_eval.workflow.tuning_objective"]


def pins(name):
    entries = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"]
    if isinstance(entries[-1], dict):
        entries += entries.pop()["pip"]
    return {n.removesuffix("-base"): v for n, v, *_ in (re.split("=+", entry) for entry in entries)}


def job_rules():
    """The text of each rule that runs a script, by the rule's name."""
    text = "".join(path.read_text() for path in (ROOT / "workflow" / "rules").glob("*.smk"))
    rules = re.findall(r"^( *)rule (\w+):\n((?:\1    .*\n)+)", text, re.M)
    return {name: indent(dedent(body), "    ") for _, name, body in rules if "    script:" in body}


def scripts_by_environment():
    found = {}
    for rule in job_rules().values():
        environment = re.search(r"envs/(\w+)\.yaml|$", rule)[1] or "compute"
        found.setdefault(environment, set()).add(re.search(r"scripts/(\w+)\.py", rule)[1])
    return found


def files_of(script):
    files = code_files(SCRIPTS / f"{script}.py", frozenset(LOADED_BY_NAME.get(script, ())))
    return [file for file in files if file.suffix == ".py"]


def outside_packages(script):
    names = {module.partition(".")[0] for path in files_of(script) for module in imports_of(path)}
    packages = {"yaml": "pyyaml", "llvmlite": "numba", "markupsafe": "jinja2"}
    packages["fontTools"] = "matplotlib"
    return {
        packages.get(n, n) for n in names - {"spade_eval", "spade_job", *sys.stdlib_module_names}
    }
