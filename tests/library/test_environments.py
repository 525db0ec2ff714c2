import re
import tomllib

import pytest
from support.environments import files_of, outside_packages, pins, scripts_by_environment
from support.project import ROOT

SCRIPTS = scripts_by_environment()
CONDA_ONLY = ("python", "libblas", "libopenblas")


def test_every_script_has_a_rule_and_every_environment_is_used():
    assert set().union(*SCRIPTS.values()) == {
        f"{path.parent.name}/{path.stem}" for path in (ROOT / "scripts").rglob("*.py")
    }
    assert set(SCRIPTS) == {path.stem for path in (ROOT / "envs").glob("*.yaml")}


@pytest.mark.parametrize("name", SCRIPTS)
def test_pins_are_exact_and_in_step_with_the_package(name):
    expected = dict(re.findall(r"^(\S+)==(\S+)$", (ROOT / "constraints.txt").read_text(), re.M))
    expected |= {package: pins("compute")[package] for package in CONDA_ONLY}
    assert pins(name).items() <= expected.items()
    assert all(re.fullmatch(r"[\d.]+", version) for version in pins(name).values())
    assert ("numpy" in pins(name)) == ("libopenblas" in pins(name))


@pytest.mark.parametrize("name", SCRIPTS)
def test_an_environment_holds_all_that_its_rules_import(name):
    assert {script: outside_packages(script) - set(pins(name)) for script in SCRIPTS[name]} == {
        s: set() for s in SCRIPTS[name]
    }


def test_only_the_report_reads_the_published_figures():
    rules = "".join(path.read_text() for path in (ROOT / "workflow" / "rules").glob("*.smk"))
    readers = [
        rule.split()[0] for rule in rules.split("\nuse rule job as ") if "published.yaml" in rule
    ]
    assert readers == ["html_report"]
    assert not any("published.yaml" in path.read_text() for path in files_of("scores/score"))


def test_the_package_pins_nothing():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    others = [d for d in project["dependencies"] if not re.fullmatch(r"[\w-]+>=[\d.]+", d)]
    assert others == ["pyarrow<26; python_version < '3.13'"]


def test_no_module_needs_implicit_whose_files_collide_with_those_of_rectools():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not [name for name in (*needed, *outside_packages("models/fit")) if "implicit" in name]
