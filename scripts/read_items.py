from importlib import import_module

from spade_job import Job, run

from spade_eval.core.items import items_table
from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.source import Source
from spade_eval.records.provenance import checksums
from spade_eval.workflow.sources import files_in


@run
def main(job: Job) -> None:
    source = Source(files_in(job.input.downloads or job.input.files), job.params.settings)
    items = import_module(source.settings["reader"]).items(source)
    is_own = source.settings["features"] or source.settings["titles"]
    about = {"inputs": checksums(source.files) if is_own else {}, "notes": source.notes}
    write_tables(job.output.table, [items_table([], []) if items is None else items], about)
