from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.core.store import read_split, write_lists
from spade_eval.errors import InputError
from spade_eval.inputs.loading import import_lists
from spade_eval.inputs.reader import layout_from
from spade_eval.provenance import checksums
from spade_eval.workflow.origins import refuse_earlier_split


def main(job: Job) -> None:
    path, layout = Path(job.params.source["path"]), layout_from(job.params.source["layout"])
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Make it from the split in {Path(job.input.train).parent}"
        )
    split, files = read_split(job.input), checksums([path])
    lists = import_lists(path, job.wildcards.algorithm, split, job.params.k, layout)
    record = Path(job.output[0]).with_suffix(".origins.json")
    refuse_earlier_split(record, str(path), files[str(path)], split)
    write_lists(job.output[0], lists, split, inputs=files)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
