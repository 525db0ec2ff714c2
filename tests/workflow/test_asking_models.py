"""The sequential and the content model of docs/plug-ins.md, fitted and tuned in the workflow."""

import json
import re

import numpy as np
import pandas as pd
import yaml
from support.project import ROOT, Project

PAGE = (ROOT / "docs" / "plug-ins.md").read_text()


def test_both_are_tuned_and_new_features_refit_the_content_model_alone(tmp_path):
    # Each user walks through the items of one label, in their order.
    rng = np.random.default_rng(0)
    starts = zip(rng.integers(6, size=60), rng.integers(10, size=60), strict=True)
    walks = [[10 * label + (start + n) % 10 for n in range(6)] for label, start in starts]
    log = pd.DataFrame({"user": np.repeat(range(60), 6), "item": np.ravel(walks)})
    log.assign(time=log.index + 100).to_csv(tmp_path / "log.csv", index=False)
    labels = pd.DataFrame({"item": range(60), "labels": np.repeat(list("abcdef"), 10)})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    (tmp_path / "further.py").write_text(re.findall(r"```python\n(.*?)```", PAGE, re.S)[2])
    data = {"path": "log.csv", "features": "labels.csv", "split": "leave-last-out", "core": 1}
    config = yaml.safe_load(re.findall(r"```yml\n(.*?)```", PAGE, re.S)[0])
    project = Project(tmp_path, config | {"data": {"walks": data}, "seeds": [1], "max_k": 10})
    seed = project.results / "walks" / "seed-1"
    targets = [f"results/walks/seed-1/lists/{name}.parquet" for name in config["algorithms"]]
    project.run(*targets)

    test = pd.read_parquet(seed / "test.parquet")
    for name, within in (("next_item", 1), ("same_labels", 5)):
        found = pd.read_parquet(seed / "lists" / f"{name}_tuned.parquet").merge(test)
        assert (found["rank"] <= within).sum() >= 55
        tried = json.loads((seed / "tuning" / f"{name}.json").read_text())["tried"]
        assert len(tried) == 3
        assert max(one["ndcg"] for one in tried) > 0.4

    labels[1:].to_csv(tmp_path / "labels.csv", index=False)
    jobs = [job.split()[:2] for job in project.planned(*targets)]
    assert sorted(job for job in jobs if job[0] != "Reading") == [
        ["Fitting", "same_labels_tuned"],
        ["Tuning", "same_labels"],
    ]
