import compileall
import os
import runpy
import subprocess
import sys
from dataclasses import replace
from py_compile import PycInvalidationMode

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from support.build import random_matrix, score
from support.project import ROOT

from spade_eval import InputError
from spade_eval.metrics.base import metric, per_k
from spade_eval.models.base import Ranker
from spade_eval.models.build import build_model
from spade_eval.runtime.plugins import blame
from spade_eval.workflow.plugin_files import source_files

TRAIN, HISTORY = random_matrix(30, 12, 0.3), random_matrix(5, 12, 0.3, seed=1)
HEAD = "import numpy as np\nfrom spade_eval.models.base import Model, Ranker\n\nclass Mine"
LEARN = "    def learn(self, train): pass\n"


def test_rp3beta_equals_its_walk_written_out():
    x = TRAIN.toarray().astype(float)
    users, items = x.sum(axis=1), x.sum(axis=0)
    expected = np.zeros(HISTORY.shape)
    for row, source in zip(*HISTORY.nonzero(), strict=True):
        for user in np.flatnonzero(x[:, source]):
            for target in np.flatnonzero(x[user]):
                expected[row, target] += (items[source] * users[user]) ** -0.8 / items[
                    target
                ] ** 0.3
    model = runpy.run_path(ROOT / "examples" / "rp3beta.py")["RP3beta"](0.8, 0.3)
    np.testing.assert_allclose(model.fit(TRAIN).score(HISTORY), expected)


def test_ranked_lists_lose_history_repeats_and_padding():
    class Fixed(Ranker):
        def learn(self, train):
            pass

        def rank(self, history, k):
            return [[3, 0, 3, 1, 2], [2, -1], []]

    history = csr_matrix([[1, 0, 0, 0], [0] * 4, [0] * 4])
    items, _ = Fixed().fit(csr_matrix((1, 4))).recommend(history, 2)
    assert items.tolist() == [[3, 1], [2, -1], [-1, -1]]


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        (": pass", {}, r"Mine \(.*, line 4\) must be a subclass"),
        ("(Model):\n" + LEARN, {}, "line 4.* lacks score"),
        ("(Model):\n    import missing_package", {}, r"line 5, in Mine: .*missing_package"),
        ("s: pass", {}, "'Mine'; did you mean 'Mines'"),
        (f"(Model):\n{LEARN}    def score(self, h): pass", {"power": 2}, "of Mine .*'power'"),
        (f"(Model):\n{LEARN}    def score(self, h): return [1]", {}, r"line 4.*shape \(5, 12\)"),
        (f"(Model):\n{LEARN}    def score(self, h): return h * np.nan", {}, "line 4.*NaN"),
        (f"(Model):\n{LEARN}    def score(self, h): return 1 / 0", {}, "line 6, in score: Zero"),
        (f"(Ranker):\n{LEARN}    def rank(self, h, k): return [[12]] * 5", {}, "below 12"),
    ],
)
def test_a_mistake_points_into_the_plug_in(tmp_path, monkeypatch, source, settings, message):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / f"{tmp_path.name}.py").write_text(HEAD + source)

    def use():
        try:
            build_model(0, f"{tmp_path.name}:Mine", settings).fit(TRAIN).recommend(HISTORY, 2)
        except ZeroDivisionError as error:
            raise InputError(blame(error)) from None

    with pytest.raises(InputError, match=message):
        use()


def test_a_plug_ins_files_are_those_that_it_imports_from_beside_it(tmp_path):
    files = {
        "lab/__init__.py": "",
        "lab/models.py": "import numpy, shared\nfrom .layers import dense",
        "lab/layers.py": "from . import maths",
        "lab/maths.py": "",
        "shared.py": "",
    }
    (tmp_path / "lab").mkdir()
    for name, source in (files | {"lab/unused.py": "", "other.py": ""}).items():
        (tmp_path / name).write_text(source)
    assert source_files("lab.models:M", (str(tmp_path),)) == sorted(
        tmp_path / name for name in files
    )


def test_a_metric_is_given_as_an_object_and_cannot_take_a_name():
    def rare(scoring):
        """Share of the top K that two train users have."""
        return per_k(scoring.item_counts == 2)

    mine = metric("Rare", "surprise", "0 to 1")(rare)
    result = score({"v": "b"}, {"v": "afb"}, history={"v": "e"}, k=3, metrics=["all", mine])
    assert [result.value("m", "rare", k) for k in (1, 2, 3)] == [0, 1 / 2, 1 / 3]
    assert result.value("m", "precision") == 1 / 3
    with pytest.raises(InputError, match="'ndcg' is taken"):
        score({"v": "b"}, {"v": "b"}, metrics=[replace(mine, name="ndcg")])
    with pytest.raises(InputError, match="marked with @metric"):
        score({"v": "b"}, {"v": "b"}, metrics=[rare])


SWAPPED = {
    "lab.py": "import beside, nested.deep\nOWN = {0}\n"
    "def values():\n    import late\n    return OWN, beside.N, nested.deep.N, late.N",
    "beside.py": "N = {0}",
    "nested/deep.py": "N = {0}",
    "late.py": "N = {0}",
}


@pytest.mark.parametrize("folder", [".", "conf"])
def test_a_swap_for_files_of_the_same_size_and_date_runs_the_new_code(tmp_path, folder):
    def write(version):
        for name, text in SWAPPED.items():
            path = tmp_path / (folder if name != "late.py" else "") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.format(version))
            os.utime(path, (10**9, 10**9))

    write(1)
    compileall.compile_dir(tmp_path, quiet=1, invalidation_mode=PycInvalidationMode.TIMESTAMP)
    write(2)
    program = "from spade_eval.runtime.plugins import import_plugin\n"
    program += f"print(import_plugin('lab:values', {folder!r})())"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed == "(2, 2, 2, 2)\n"


class Typed(Ranker):
    def __init__(self, plain=False, hinted: bool | None = None, quoted: "float | None" = None):
        self.given = {"plain": plain, "hinted": hinted, "quoted": quoted}

    learn = rank = None


@pytest.mark.parametrize(
    ("key", "texts", "meant"),
    [
        ("plain", ["true", "True", "yes", "on", "1"], True),
        ("plain", ["false", "No", "off", "0"], False),
        ("hinted", ["yes", "1"], True),
        ("hinted", ["false"], False),
        ("hinted", ["null"], None),
        ("quoted", ["1e-3"], 0.001),
    ],
)
def test_settings_that_arrive_as_text_get_their_parameters_type(key, texts, meant):
    for text in texts:
        value = build_model(0, f"{__name__}:Typed", {key: text}).given[key]
        assert (value, type(value)) == (meant, type(meant))


def test_text_that_is_no_flag_is_refused():
    with pytest.raises(InputError, match="`plain` must be true or false, not 'ture'"):
        build_model(0, f"{__name__}:Typed", {"plain": "ture"})
