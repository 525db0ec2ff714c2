from collections.abc import Sequence
from dataclasses import replace

from spade_job import Job, run

from spade_eval.core.ids import union
from spade_eval.core.objects import write_object
from spade_eval.core.split import build_split
from spade_eval.core.times import dated
from spade_eval.datasets.formats.ready_split import read_own_split
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.prepare import split_for_seed
from spade_eval.datasets.protocols import Parts, validation_as_given, validation_of_own
from spade_eval.records.provenance import checksums
from spade_eval.workflow.job_files import export_split
from spade_eval.workflow.sources import files_in


@run
def main(job: Job) -> Sequence[str]:
    source = Source(files_in(job.input.files), job.params.reading)
    whole, split, given, masks = read_own_split(source)
    parts, sizes = split_for_seed(whole, job.seed, **job.params.settings)
    if given is not None:
        # This refuses pairs whose ids miss the split.
        build_split(**validation_as_given(whole, given), repeats=False)

    def divide_train() -> Parts:
        if given is not None:
            return validation_as_given(parts, given)
        inner = validation_of_own(parts["train"], split.holdout, job.seed)
        return inner | {name: dated(inner[name], parts["train"]) for name in ("train", "history")}

    about = {"inputs": checksums(source.files), "notes": source.notes, "sizes": sizes}
    if masks.repeats is not None:  # only those of the users who were drawn
        drawn = union(parts["train"].users.ids, parts["history"].users.ids)
        masks = replace(masks, repeats=masks.repeats.select(masks.repeats.users.within(drawn) >= 0))
    write_object(job.output.masks, masks)
    export_split(
        job, parts, divide_train, about | {"warnings": source.warnings}, split.allows_repeats
    )
    return source.notes
