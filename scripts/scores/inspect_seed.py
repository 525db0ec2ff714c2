from spade_eval.analysis.assessment import inspect_split
from spade_eval.core.items import require_known_items
from spade_eval.core.objects import write_object
from spade_eval.core.store import read_details, read_items
from spade_eval.workflow.context import named_lists, read_context
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    context, items = read_context(job), read_items(job.input.item_table)
    split, about_items = context.split, read_details(job.input.item_table)
    if items is not None and about_items["inputs"]:
        require_known_items(items, split.items)
    lists = named_lists(job, job.params.algorithms, split)
    notes = [*split.notes, *about_items["notes"]]
    if not job.params.scores_primitive:
        notes += [f"primitive model: {note}" for note in getattr(context.primitive, "notes", ())]
    inspection = inspect_split(context, lists, job.params.k, job.seed, items)
    write_object(job.output.inspection, [inspection, notes])
