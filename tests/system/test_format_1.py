"""What earlier releases wrote, and what the first one's docs showed, still work.

Each release is taken from the git history, and run in this environment.
"""

import io
import re
import shlex
import subprocess
import sys
import tarfile

import pandas as pd
import pytest
import yaml
from support import official
from support.project import ROOT, with_commands

pytestmark = pytest.mark.system
FIRST, SECOND, THIRD = "b19f715", "235f77e", "616aae5"


def checkout(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the git history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return checkout(FIRST, tmp_path_factory.mktemp("release"))


def examples(release, page, language):
    return re.findall(rf"```{language}\n(.*?)```", (release / page).read_text(), re.S)


def shell(script, folder, code):
    environment = with_commands() | {"PYTHONPATH": str(code / "src")}
    if code != ROOT:  # a release's kernels run on a few rows, and are not worth optimising
        environment |= {"NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(code / "kernels")}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]
    return done.stdout + done.stderr


def numbers(folder):
    tables = {str(p.relative_to(folder)): p for p in folder.glob("results/shop/seed-*/*.parquet")}
    found = {name: pd.read_parquet(path) for name, path in tables.items()}
    for name in ("results/tables/metrics.csv", "scores/metrics.csv"):
        found[name] = pd.read_csv(folder / name).set_index(["algorithm", "metric", "k"]).value
    return found


def test_the_guide_runs_with_the_release_and_again_in_its_folders(release, tmp_path):
    log = official.LOG[["user", "item", "rating", "time"]]
    log = log.assign(user="c" + log.user.astype(str))
    log.columns = ["customer", "sku", "stars", "date"]
    log.to_csv(tmp_path / "ratings.csv", index=False)
    pd.DataFrame(official.ITEMS)[["item", "title"]].to_csv(tmp_path / "items.csv", index=False)
    config, more = examples(release, "docs/your-data.md", "yaml")
    run, make_lists, score, explain = examples(release, "docs/your-data.md", "sh")
    (tmp_path / "spade-eval.yaml").write_text(config.replace("[1]", "[1, 2]"))
    make_lists = make_lists.replace("in 1;", "in 1 2;")
    shell(f"cp {release}/examples/*.py .; spade-eval run splits; {make_lists}", tmp_path, release)
    with (tmp_path / "spade-eval.yaml").open("a") as file:
        file.write(more)
    shell("spade-eval run tradeoff", tmp_path, release)
    split = tmp_path / "results" / "shop" / "seed-1"
    for part in ("train", "history", "test"):
        pd.read_parquet(split / f"{part}.parquet").to_csv(tmp_path / f"{part}.csv", index=False)
    copies = "cp my-lists/shop/seed-1.csv mine.csv; cp results/*/seed-1/lists/ease.* other.parquet"
    user = pd.read_csv(tmp_path / "history.csv").user[0]
    commands = "\n".join([copies, score, explain.replace("c17", user)])
    shell(commands, tmp_path, release)
    before = numbers(tmp_path)

    assert "jobs are done" in shell(run + commands, tmp_path, ROOT)
    assert "Re-ranking" in (tmp_path / "results" / "report.html").read_text()
    after = numbers(tmp_path)
    assert len(before) == 2 * 4 + 2
    for name, table in before.items():
        if isinstance(table, pd.Series):
            pd.testing.assert_series_equal(after[name][table.index], table)
        else:
            pd.testing.assert_frame_equal(after[name], table)

    prelude = """
import pandas as pd, scipy.sparse
train, history, test, lists = map(pd.read_csv, ["train.csv", "history.csv", "test.csv", "mine.csv"])
train_csr = history_csr = (scipy.sparse.random(30, 20, 0.3, "csr", random_state=0) > 0) * 1.0
"""
    pages = ("your-data", "method", "metrics", "development")
    code = [block for page in pages for block in examples(release, f"docs/{page}.md", "python")]
    assert len(code) == 5
    (tmp_path / "program.py").write_text("\n".join([prelude, *code]))
    shell("python program.py", tmp_path, ROOT)


@pytest.mark.parametrize("commit", [SECOND, THIRD])
def test_a_folder_of_a_later_release_is_carried_on_with_the_same_splits(tmp_path, commit):
    code, work = checkout(commit, tmp_path / "release"), tmp_path / "work"
    work.mkdir()
    official.LOG.to_csv(work / "ratings.csv", index=False)
    data = {
        "shop": {"path": "ratings.csv", "threshold": 3},
        "last": {"path": "ratings.csv", "split": "leave-last-out"},
        "own": {part: f"results/last/seed-2/{part}.parquet" for part in ("train", "test")},
    }
    config = {"data": data, "seeds": [2], "algorithms": ["popularity"], "metrics": ["spade"]}
    (work / "spade-eval.yaml").write_text(yaml.safe_dump(config | {"reference": "popularity"}))

    def found():
        parts = (p for n in ("train", "history", "test") for p in work.glob(f"*/*/*/{n}.parquet"))
        tables = {path: pd.read_parquet(path).to_dict("list") for path in parts}
        return tables, list(pd.read_csv(work / "results" / "tables" / "metrics.csv").value)

    # The second release starts Python with flags, which the tests' fork server does not take.
    python = shlex.quote(sys.executable) if commit == SECOND else "python"
    shell(f"{python} -m spade_eval run", work, code)
    splits, values = found()
    assert len(splits) == 9
    assert "jobs are done" in shell("spade-eval run", work, ROOT)
    assert found() == (splits, pytest.approx(values, nan_ok=True))
    assert "Nothing to be done" in shell("spade-eval run", work, ROOT)


def snakemake_commands(code):
    pages = [path.relative_to(code) for path in code.glob("docs/*.md")]
    blocks = "".join(block for page in pages for block in examples(code, page, "sh"))
    commands = {
        tuple(shlex.split(line)) for line in re.findall(r"^snakemake ([^#\n]*)", blocks, re.M)
    }
    assert len(commands) > 8
    return commands


def test_every_snakemake_command_of_the_docs_then_and_now_plans_its_work(release, tmp_path):
    for part in ("Snakefile", "workflow", "profiles", "envs", "scripts", "config"):
        (tmp_path / part).symlink_to(ROOT / part)
    (tmp_path / "mine.yaml").write_text(examples(release, "docs/data.md", "yaml")[0])
    never_worked = {("--profile", "slurm")}
    for words in (snakemake_commands(release) - never_worked) | snakemake_commands(ROOT):
        shell(shlex.join(["python", "-m", "snakemake", *words, "--dry-run"]), tmp_path, ROOT)
