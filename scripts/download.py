import gc
import sys
from pathlib import Path

from spade_job import logged

from spade_eval.datasets.download import Download, fetch

if __name__ == "__main__":
    gc.enable()
    job = globals()["snakemake"]
    dataset, file = job.wildcards.dataset, job.wildcards.file
    # Snakemake stores params, so they hold no signed address. One that a user set is in the config.
    given = job.config.get("data", {}).get(dataset, {}).get("files", {}).get(file, {})
    source = Download(**job.params.source | {key: given[key] for key in given.keys() & {"url"}})
    sys.exit(
        not logged(
            lambda: fetch(source, Path(job.output[0]), Path(job.params.by_hand)),
            f"download, {dataset}, {file}",
            Path(job.log[0]),
        )
    )
