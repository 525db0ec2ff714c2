from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.data.inputs import Inputs, layout_from
from spade_eval.data.lists import LIST_COLUMNS, align_lists, lists_table, refuse_train_users
from spade_eval.data.store import read_split, write_tables
from spade_eval.errors import InputError
from spade_eval.provenance import checksums
from spade_eval.workflow.origins import refuse_earlier_split


def main(job: Job) -> None:
    path, inputs = Path(job.params.source["path"]), Inputs(layout_from(job.params.source["layout"]))
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Make it from the split in {Path(job.input.train).parent}"
        )
    split, table = read_split(job.input), inputs.table(path, "lists", LIST_COLUMNS)
    inputs.check(("rank", "score"))
    lists, files = align_lists(table, split, job.params.k), checksums([path])
    refuse_train_users(table, split)
    record = Path(job.output[0]).with_suffix(".origins.json")
    refuse_earlier_split(record, str(path), files[str(path)], split)
    write_tables(
        job.output[0], [lists_table(lists, split)], {"notes": lists.notes, "inputs": files}
    )


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
