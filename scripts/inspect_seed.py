from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.breakdown import break_down, farthest_hits
from spade_eval.analysis.explain import example_user, explain_user
from spade_eval.analysis.plane import write_plane
from spade_eval.analysis.summary import write_frame
from spade_eval.core.items import require_known_items, titles_of
from spade_eval.workflow.context import read_context
from spade_eval.workflow.handover import read_items, read_lists


def main(job: Job) -> None:
    k, items = job.params.k, read_items(job.input.item_table)
    context = read_context(job, k)
    split = context.split
    if items is not None and job.params.own_items:
        require_known_items(items, split.items)
    paths = zip(job.params.algorithms, job.input.lists, strict=True)
    lists = {name: read_lists(path, split, k) for name, path in paths}
    breakdown = break_down(context, lists, k, int(job.wildcards.seed))
    write_frame(job.output.breakdown, breakdown, {"notes": split.notes})
    write_frame(job.output.top_hits, farthest_hits(context, lists, k, titles_of(items)))
    first = job.params.algorithms[0]
    user = example_user(context, lists[first])
    write_plane(
        job.output.plane, explain_user(split, user, {first: lists[first]}, context.options, items)
    )


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
