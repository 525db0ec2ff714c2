from importlib import import_module

from spade_job import Job, run

from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.source import Source, not_empty
from spade_eval.records.provenance import checksums
from spade_eval.workflow.sources import files_in


def main(job: Job) -> None:
    source = Source(files_in(job.input.downloads or job.input.files), job.params.settings)
    tables = not_empty(import_module(source.settings["reader"]).interactions(source), source)
    write_tables(
        job.output.interactions, tables, {"inputs": checksums(source.files), "notes": source.notes}
    )


if __name__ == "__main__":
    run(main)
