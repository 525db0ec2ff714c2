from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_split
from spade_eval.inputs.groups import import_groups
from spade_eval.inputs.reader import layout_from
from spade_eval.records.provenance import checksums
from spade_eval.runtime.messages import Message
from spade_eval.workflow.sources import files_in


@run
def main(job: Job) -> None:
    split, layout = read_split(vars(job.input)), layout_from(job.params.layout)
    notes: list[Message] = []
    groups = import_groups(job.params.sources["groups"], split, layout, notes)
    files = checksums(files_in(job.input.files))
    write_object(job.output.groups, [list(groups.items()), notes, files])
