from importlib import import_module

from spade_eval.workflow.job import Job, run_job
from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.source import Source, not_empty
from spade_eval.provenance import checksums
from spade_eval.workflow.sources import files_to_read


def main(job: Job) -> list[str]:
    reading = job.params.reading
    source = Source(files_to_read(reading, job.input), reading["settings"])
    tables = not_empty(import_module(reading["reader"]).interactions(source), source)
    write_tables(job.output[0], tables, {"inputs": checksums(source.files), "notes": source.notes})
    return source.notes


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
