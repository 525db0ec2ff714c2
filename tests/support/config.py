"""The shipped config, with changes."""

import yaml
from snakemake.utils import update_config

from spade_eval.workflow.config import validate_config
from spade_eval.workflow.plan import Plan
from support.project import ROOT


def shipped(name):
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


def plan(**changes):
    config = shipped("sources")
    for layer in (shipped("config"), {"data_dir": "no such folder"}, changes):
        update_config(config, layer)
    return Plan(validate_config(config), ROOT)
