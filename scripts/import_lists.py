from pathlib import Path

from spade_job import Job, run

from spade_eval.core.objects import write_object
from spade_eval.core.store import read_items, read_split, write_lists
from spade_eval.inputs.files import files_behind
from spade_eval.inputs.loading import import_lists
from spade_eval.inputs.reader import layout_from
from spade_eval.records.provenance import checksums
from spade_eval.runtime.errors import InputError
from spade_eval.workflow.origins import refuse_earlier_split


@run
def main(job: Job) -> None:
    path, folder = Path(job.params.source["path"]).expanduser(), Path(job.input.train).parent
    if not path.exists():
        raise InputError(f"{path} does not exist. Make it from the split in {folder}")
    k, lift_k = job.params.k, job.params.lift_k
    split, name = read_split(vars(job.input)), job.wildcards.algorithm
    files = checksums(files_behind(path))
    items = read_items(job.input.titles[0]) if job.input.titles else None
    layout = layout_from(job.params.layout)
    lists = import_lists(
        job.params.source, name, split, k, layout, items, lift_k, job.params.for_gate
    )
    refuse_earlier_split(folder / "lists" / f"{name}.origins.json", path, files, split)
    write_lists(job.output.lists, lists, split, inputs=files)
    write_object(job.output.deep, [lists.deep, {}, lists.as_served])
