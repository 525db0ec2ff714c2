from collections.abc import Sequence
from importlib import import_module

from spade_job import Job, run

from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.source import Source, not_empty
from spade_eval.records.provenance import checksums
from spade_eval.workflow.sources import files_in


@run
def main(job: Job) -> Sequence[str]:
    source = Source(files_in(job.input.downloads or job.input.files), job.params.settings)
    tables = not_empty(import_module(source.settings["reader"]).interactions(source), source)
    about = {"inputs": checksums(source.files), "notes": source.notes, "warnings": source.warnings}
    write_tables(job.output.interactions, tables, about)
    return source.notes + source.warnings
