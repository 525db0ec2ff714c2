import json
import re

import jsonschema
import pydantic
import pytest
from support.config import plan, shipped
from support.project import ROOT

from spade_eval import InputError
from spade_eval.models.registry import GRIDS, default_grid
from spade_eval.workflow import algorithms, resources
from spade_eval.workflow.schema import Config, Data, json_schema

GATED = {"lists": {"mine": "f.csv"}, "algorithms": ["ease", "mine"], "gate": "ease"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": [1]}, "unknown key 'seed'; did you mean 'seeds'"),
        ({"spade": {"alfa": 2}}, "spade: unknown key 'alfa'; did you mean 'alpha'"),
        ({"spade": {"alpha": -1}}, "alpha must be 0 or more"),
        ({"models": {"ease": {"l3": 2}}}, "models.ease: unknown key 'l3'; did you mean 'l2'"),
        ({"models": {"ease": {"l2": "big"}}}, "models.ease.l2: .* number"),
        ({"models": {"eas": {"l2": 2}}}, "did you mean 'ease'"),
        ({"data": {"ml-1m": {"treshold": 3}}}, "data.ml-1m: .* did you mean 'threshold'"),
        ({"datasets": ["ML-1M"]}, "did you mean 'ml-1m'"),
        ({"algorithms": ["item_knn"]}, "did you mean 'itemknn'"),
        ({"metrics": ["ndgc"]}, "did you mean 'ndcg'"),
        ({"tuning": {"grids": {"ease": {"l2": [0]}}}}, "l2 must be a number above 0"),
        ({"gate": "eas"}, "gate: unknown lists for the gate 'eas'; did you mean 'ease'"),
        ({"gate": "ease", "algorithms": ["ease", "random"]}, "gate: the gate needs other lists"),
        ({"tolerance": {"ndcg": "1%"}}, "needs the name of the lists to compare with"),
        (GATED | {"tolerance": {"ndcg": 2}}, "tolerance of ndcg must be a share below 1"),
        (GATED | {"tolerance": {"recall": 0.1}}, "unknown metric of the gate 'recall'"),
        (GATED | {"gate_on": "ndgc"}, "gate_on: .* did you mean 'ndcg'"),
        (GATED | {"gate_on": "gini"}, "more is better, unlike gini"),
        (GATED | {"gate_on": "lift", "lift": "no"}, "the gate needs the lift"),
        ({"reference": "slim", "lift": False}, "a reference serves the lift"),
        ({"shared_scale": True}, "popularity's scores are on a scale of their own"),
        ({"max_k": 1001}, "max_k: .* 1,000"),
        ({"seeds": []}, "seeds"),
        ({"data": {"../x": {"path": "f"}}}, "should match pattern"),
        ({"data": {"x": {"threshold": 3}}}, "exactly one of"),
        ({"data": {"x": {"path": "f", "cutoff": 5}}}, "`cutoff` would have no effect"),
        ({"data": {"x": {"train": "f", "test": "g", "core": 3}}}, "`core` would have no effect"),
        ({"data": {"x": {"path": "f", "cutoff": "2024-02-30"}}}, "cutoff: '2024-02-30' is no date"),
        ({"data": {"x": {"path": "f", "ordered": True}}}, "`ordered` is a setting of one file"),
        ({"data": {"x": {"path": "f", "encoding": "utf-9"}}}, "unknown encoding 'utf-9'"),
        ({"data": {"x": {"path": {"path": "f", "format": "jsnl"}}}}, "x.path: .* mean 'jsonl'"),
        ({"lists": {"EASE": "f.csv"}, "algorithms": ["ease", "EASE"]}, "one file on macOS"),
        ({"data": {"Tables": {"path": "f.csv"}}}, "one file on macOS"),
        ({"data": {"x": {"path": "{seed}.csv"}}}, "`path` serves all seeds"),
        ({"lists": {"ease": "f.csv"}}, "'ease' is taken"),
        ({"lists": {"m": "results/{dataset}/seed-{seed}/lists/m.parquet"}}, "a run replaces"),
        ({"datasets": "x", "results_dir": ".", "data": {"x": {"path": "x/a"}}}, "a run replaces"),
        ({"models": {"ease_tuned": {"model": "ease"}}}, "'ease_tuned' is taken"),
        ({"data_dir": "d", "results_dir": "d"}, "input only"),
        ({"datasets": ["mind"]}, r"MIND was left out.*accept_licenses: \[mind\]"),
    ],
)
def test_a_bad_config_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        plan(**changes)


def test_a_password_in_an_address_is_refused_without_being_shown():
    with pytest.raises(InputError, match="url") as error:
        plan(data={"ml-1m": {"files": {"ml-1m.zip": {"url": "https://me:secret@example.org/a"}}}})
    assert "secret" not in str(error.value)


def test_text_from_the_command_line_means_the_same_as_typed_values():
    text = plan(
        seeds=["2", "1"],
        datasets="netflix",
        models={"slim": {"l1": "5e-4"}},
        spade={"alpha": "1"},
        data={"netflix": {"max_users": "null"}},
    )
    typed = plan(seeds=[1, 2], datasets=["netflix"], data={"netflix": {"max_users": None}})
    assert text.resolved() == typed.resolved()
    assert text.splitting("netflix")["max_users"] is None


def test_mind_waits_for_its_licence_unless_its_files_are_there(tmp_path):
    assert plan().datasets == ["citeulike", "ml-1m", "ml-20m", "netflix"]
    assert "mind" in plan(accept_licenses=["mind"]).datasets
    (tmp_path / "mind").mkdir()
    (tmp_path / "mind" / "behaviors.tsv").touch()
    assert "mind" in plan(data_dir=str(tmp_path)).datasets


def test_a_config_that_describes_data_runs_that_data_alone():
    assert plan(data={"shop": {"path": "f.csv"}, "ml-1m": {"core": 3}}).datasets == ["shop"]
    assert plan(data={"shop": {"path": "f.csv"}}, datasets=["ml-1m"]).datasets == ["ml-1m"]
    assert "netflix" in plan(data={"ml-1m": {"core": 3}}).datasets


def test_tuned_ease_joins_only_where_the_paper_is_compared():
    own = plan(data={"shop": {"path": "f"}, "netflix": {"max_users": None}})
    joins = [name for name in own.config.data if "ease_tuned" in own.algorithms(name)]
    assert joins == ["citeulike", "mind", "ml-1m", "ml-20m"]


def test_a_grid_keeps_the_built_in_values_of_the_keys_that_it_leaves_out():
    config = plan(tuning={"grids": {"slim": {"l1": [0.1]}, "itemknn": None}}).config
    assert algorithms.grids(config)["slim"] == {"l1": [0.1], "l2": GRIDS["slim"]["l2"]}
    assert "itemknn_tuned" not in algorithms.fitted_names(config)


@pytest.mark.parametrize("model", GRIDS)
def test_the_workflow_and_the_library_try_the_same_settings_in_the_same_order(model):
    assert algorithms.grid_of(plan().config, model) == default_grid(model)


def test_a_variant_inherits_from_its_model():
    spec = plan(models={"ease": {"l2": 7}, "far": {"model": "ease", "rerank": "0.5"}}).model("far")
    assert (spec["hyperparameters"], spec["wrapper"]["arguments"]["strength"]) == ({"l2": 7}, 0.5)


def test_the_stored_schema_the_defaults_and_the_docs_agree():
    stored = json.loads((ROOT / "workflow" / "schemas" / "config.schema.json").read_text())
    # Each version of pydantic words a schema in its own way.
    if f"pydantic=={pydantic.VERSION}" in (ROOT / "constraints.txt").read_text():
        assert stored == json_schema(), "run: make schema"
    for name in ("config", "demo", "sources"):
        jsonschema.validate(shipped(name), stored)
    with pytest.raises(jsonschema.ValidationError, match="seed"):
        jsonschema.validate({"seed": [1]}, stored)
    assert set(shipped("config")) == set(Config.model_fields)
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "configuration.md").read_text()))
    assert {*Config.model_fields, *Data.model_fields} - documented == set()


class Inputs(list):
    about = None


def test_resources_follow_the_input_and_grow_on_retry(tmp_path):
    inputs, needs = Inputs(), resources.needs(resources.of_fit)
    inputs.about = tmp_path / "split.json"
    unknown = needs["mem_mb"]({"algorithm": "ease"}, inputs, 1)
    inputs.about.write_text(json.dumps({"sizes": {"train": {"users": 400_000, "items": 20_000}}}))
    assert needs["mem_mb"]({"algorithm": "popularity"}, inputs, 1) == unknown
    assert needs["mem_mb"]({"algorithm": "ease"}, inputs, 1) > unknown + 8 * 20_000**2 / 1e6
    for need in needs.values():
        assert need({"algorithm": "ease"}, inputs, 3) == 3 * need({"algorithm": "ease"}, inputs, 1)
