import re
import tomllib

import pytest
from packaging.requirements import Requirement
from support.environments import files_of, job_rules, outside_packages, pins, scripts_by_environment
from support.project import ROOT

from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.workflow.code import code_files
from spade_eval.workflow.data_plan import OWN_FORMATS

SCRIPTS = scripts_by_environment()
CONDA_ONLY = ("python", "libblas", "libopenblas", "pip")


def test_every_script_has_a_rule_and_every_environment_is_used():
    assert set().union(*SCRIPTS.values()) == {
        path.stem for path in (ROOT / "scripts").glob("*.py")
    } - {"spade_job"}
    assert set(SCRIPTS) == {path.stem for path in (ROOT / "envs").glob("*.yaml")}


@pytest.mark.parametrize("name", SCRIPTS)
def test_pins_are_exact_and_in_step_with_the_package(name):
    expected = dict(
        re.findall(
            r"^(\S+)==([\d.]+)(?:$| ; sys_platform != )",
            (ROOT / "constraints.txt").read_text(),
            re.M,
        )
    )
    expected |= {package: pins("compute")[package] for package in CONDA_ONLY}
    assert pins(name).items() <= expected.items()
    assert all(re.fullmatch(r"[\d.]+", version) for version in pins(name).values())
    assert ("numpy" in pins(name)) == ("libopenblas" in pins(name))


@pytest.mark.parametrize("name", SCRIPTS)
def test_an_environment_holds_all_that_its_rules_import(name):
    assert {script: outside_packages(script) - set(pins(name)) for script in SCRIPTS[name]} == {
        s: set() for s in SCRIPTS[name]
    }


@pytest.mark.parametrize("name", job_rules())
def test_every_rule_is_an_ordinary_one(name):
    directives = set(re.findall(r"^    (\w+):", job_rules()[name], re.M))
    assert directives >= {"output", "log", "benchmark", "conda", "script"}


def test_nothing_before_a_fit_on_published_or_generated_data_imports_the_readers_of_users_files():
    readers = frozenset(module for name, module in FORMATS.items() if name not in OWN_FORMATS)
    files = code_files(ROOT / "scripts" / "read.py", readers)
    files = [*files, *(f for name in ("filter", "split", "tune", "fit") for f in files_of(name))]
    assert [file.name for file in files if file.parent.name == "inputs"] == []


def test_intel_macs_get_the_last_numba_that_has_a_wheel_for_them():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = [Requirement(line) for line in lines if line.startswith("numba")]
    for machine, version in (("x86_64", "0.62.1"), ("arm64", pins("compute")["numba"])):
        mac = {"sys_platform": "darwin", "platform_machine": machine}
        assert [str(one.specifier) for one in pinned if one.marker.evaluate(mac)] == [
            f"=={version}"
        ]


def test_only_the_report_reads_the_published_figures():
    assert [name for name, rule in job_rules().items() if "PUBLISHED" in rule] == ["html_report"]
    assert not any("published.yaml" in path.read_text() for path in files_of("score"))


def test_the_package_pins_nothing():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    others = [d for d in project["dependencies"] if not re.fullmatch(r"[\w-]+>=[\d.]+", d)]
    assert others == [
        "numba<0.63; sys_platform == 'darwin' and platform_machine == 'x86_64'",
        "pyarrow<26; python_version < '3.13'",
    ]
