from importlib import import_module
from pathlib import Path

from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.source import Source, not_empty
from spade_eval.records.provenance import checksums
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    source = Source(list(map(Path, job.input.downloads or job.params.files)), job.params.settings)
    tables = not_empty(import_module(job.params.reader).interactions(source), source)
    write_tables(job.output.log, tables, {"inputs": checksums(source.files), "notes": source.notes})
