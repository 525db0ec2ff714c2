"""Settings for reading, in a whole run."""

import json

import pandas as pd
from support.project import Project


def test_a_log_in_order_with_events_and_lists_of_titles(tmp_path):
    rows = ["1 10 buy", "1 20 buy", "1 30 buy", "1 40 view", "2 20 buy", "2 30 buy", "2 10 buy"]
    rows += ["\\N 10 buy", "3 30 buy", "3 10 buy", "3 20 buy", "4 40 buy"]
    (tmp_path / "log.txt").write_text("\n".join(rows))
    (tmp_path / "titles.csv").write_text('item,title\n10,Kite\n20,"Tide, The"\n30,Bus\n40,Town\n')
    (tmp_path / "answers.json").write_text(json.dumps({1: ["bus"], 2: ["Oz"], 3: ["The Tide"]}))
    shop = {"path": {"path": "log.txt", "header": False, "ordered": True}, "titles": "titles.csv"}
    shop |= {"columns": {"relevance": 3}, "positive": "buy", "split": "leave-last-out", "core": 1}
    config = {"data": {"shop": shop}, "algorithms": ["llm"], "seeds": [1], "max_k": 1}
    config |= {"lists": {"llm": {"path": "answers.json", "by_title": True}}, "metrics": ["ndcg"]}
    project = Project(tmp_path, config)
    project.run()

    test = pd.read_parquet(project.results / "shop" / "seed-1" / "test.parquet")
    assert test.values.tolist() == [["1", "30"], ["2", "10"], ["3", "20"]]
    assert round(project.table("metrics").query("metric == 'ndcg'").value.item(), 4) == 0.6667
    roles = "user = column 1, item = column 2, relevance = column 3, time = the order of the rows"
    assert roles in (project.results / "logs" / "shop" / "read.log").read_text()
    assert roles in (project.results / "report.html").read_text()
