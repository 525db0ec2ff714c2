from importlib import import_module
from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.core.items import items_table
from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.source import Source
from spade_eval.provenance import checksums
from spade_eval.workflow.sources import files_to_read


def main(job: Job) -> None:
    reading = job.params.reading
    source = Source(files_to_read(reading, job.input), reading["settings"])
    items = import_module(reading["reader"]).items(source)
    about = {"inputs": checksums(list(map(Path, reading["own_files"]))), "notes": source.notes}
    write_tables(job.output[0], [items_table([], []) if items is None else items], about)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
