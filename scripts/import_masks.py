from dataclasses import replace

from spade_job import Job, run

from spade_eval.core.ids import union
from spade_eval.core.objects import write_object
from spade_eval.core.pairs import pairs_of
from spade_eval.datasets.protocols import PARTS
from spade_eval.inputs.loading import import_masks
from spade_eval.inputs.missing_ids import without_missing_ids
from spade_eval.inputs.reader import Inputs, layout_from
from spade_eval.inputs.table import Request


def main(job: Job) -> None:
    inputs, sources, split = Inputs(layout_from(job.params.layout)), job.params.sources, None
    if reading := sources["split"]:
        files = {part: reading[part] for part in PARTS}
        split = inputs.split(files, reading["threshold"], reading["drop_seen"])[1]
    masks = import_masks(inputs, sources["exclude"], split)
    if sources["validation"]:
        table = inputs.table(sources["validation"], "validation", Request(("user", "item")))
        pairs = without_missing_ids(table, "validation").pairs()
        if (more := masks.excluded_pairs) is not None:
            axes = union(pairs.users.ids, more.users.ids), union(pairs.items.ids, more.items.ids)
            pairs = pairs_of(pairs.matrix(*axes) + more.matrix(*axes), *axes)
        masks = replace(masks, excluded_pairs=pairs)
    write_object(job.output.masks, masks)


if __name__ == "__main__":
    run(main)
