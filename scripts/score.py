from spade_job import Job, run

from spade_eval.core.items import require_known_items
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details
from spade_eval.metrics.registry import select_metrics
from spade_eval.workflow.bench import read_bench
from spade_eval.workflow.context import named_lists, save_scores


def main(job: Job) -> None:
    params, bench = job.params, read_bench(job, job.params.table_k)
    split, about_items = bench.context.split, read_details(job.input.item_table)
    if bench.items is not None and about_items["inputs"]:
        require_known_items(bench.items, split.items)
    groups, on_groups, files = (
        read_object(job.input.groups[0]) if job.input.groups else ([], [], {})
    )
    notes = [*split.notes, *about_items["notes"], *on_groups]
    if params.primitive not in params.algorithms:
        repairs = getattr(bench.context.primitive, "notes", ())
        notes += [f"primitive model: {note}" for note in repairs]
    bench.groups = dict(groups)
    lists = named_lists(job, params.algorithms, split)
    metrics = select_metrics(params.metrics, params.folders)
    stored = dict(zip(params.algorithms, job.input.lists, strict=True))
    for name, path in zip(params.scored, job.output.scores, strict=True):
        save_scores(path, bench.scores(lists[name], metrics), stored[name])
    inspection = bench.inspect(lists, ["spade", "ndcg"], fitted=params.fitted)
    write_object(job.output.inspection, [inspection, notes, files])


if __name__ == "__main__":
    run(main)
