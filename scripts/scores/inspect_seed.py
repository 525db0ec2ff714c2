from spade_eval.analysis.assessment import inspect_split
from spade_eval.core.items import require_known_items
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details, read_items
from spade_eval.workflow.context import named_lists, read_context, read_reference
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    params, context, items = job.params, read_context(job), read_items(job.input.item_table)
    split, about_items = context.split, read_details(job.input.item_table)
    if items is not None and about_items["inputs"]:
        require_known_items(items, split.items)
    groups, on_groups, files = (
        read_object(job.input.groups[0]) if job.input.groups else ([], [], {})
    )
    notes = [*split.notes, *about_items["notes"], *on_groups]
    if params.primitive not in params.algorithms:
        notes += [f"primitive model: {note}" for note in getattr(context.primitive, "notes", ())]
    reference, no_lift = read_reference(job)
    inspection = inspect_split(
        context,
        named_lists(job, params.algorithms, split),
        params.table_k,
        job.seed,
        items,
        metrics=params.shown,
        reference=reference,
        groups=dict(groups),
        fitted=params.fitted,
    )
    write_object(job.output.inspection, [inspection, notes, no_lift, files])
