from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.datasets.download import Download, fetch


def main(job: Job) -> None:
    url = job.config["data"][job.wildcards.dataset]["files"][job.wildcards.file]["url"]
    by_hand = Path(job.config["data_dir"], job.wildcards.dataset)
    fetch(Download(**job.params.source | {"url": url}), Path(job.output[0]), by_hand)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
