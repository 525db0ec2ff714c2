from spade_job import Job, run

from spade_eval.core.items import features_of
from spade_eval.core.store import read_items, read_lists, read_split, write_lists
from spade_eval.models.rerank_baselines import baseline_lists, require_choice


@run
def main(job: Job) -> None:
    split = read_split(vars(job.input))
    features = features_of(read_items(job.input.item_table), split.items)
    deep = require_choice(read_lists(job.input.lists, split), job.params.table_k)
    made = baseline_lists(split, features, deep, job.params.table_k, job.params.k)
    for path, lists in zip(job.output.lists, made.values(), strict=True):
        write_lists(path, lists, split)
