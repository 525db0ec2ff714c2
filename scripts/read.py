from importlib import import_module
from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.data.features import items_table
from spade_eval.data.formats.source import Source, not_empty
from spade_eval.data.store import write_tables
from spade_eval.provenance import checksums
from spade_eval.workflow.sources import placed_files


def main(job: Job) -> list[str]:
    reading = job.params.reading
    files = [Path(name) for name in (*job.input.downloads, *reading["own_files"])]
    files += placed_files(Path(reading["folder"])) if reading["folder"] else []
    source, reader = Source(files, reading["settings"]), import_module(reading["reader"])
    items = reader.items(source)
    write_tables(job.output.item_table, [items_table([], []) if items is None else items])
    about = {"inputs": checksums([path for path in files if path.is_file()]), "notes": source.notes}
    write_tables(job.output.interactions, not_empty(reader.interactions(source), source), about)
    return source.notes


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
