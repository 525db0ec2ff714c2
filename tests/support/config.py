"""The shipped config, with changes."""

import yaml

from spade_eval.workflow.config import load_config
from spade_eval.workflow.plan import Plan
from support.project import ROOT


def shipped(name):
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


def plan(**changes):
    return Plan(load_config({"data_dir": "no such folder"} | changes))
