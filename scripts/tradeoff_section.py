from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.uncertainty import compare
from spade_eval.atomic import replacing_files_in
from spade_eval.report.document import write_section
from spade_eval.studies.tradeoff.section import tradeoff_section
from spade_eval.workflow.gather import in_groups, read_variants
from spade_eval.workflow.handover import read_json


def main(job: Job) -> None:
    params = job.params
    folders = in_groups(job.input.variants, list(params.labels))
    comparisons = {name: compare(read_variants(own), params.seeds) for name, own in folders.items()}
    chosen = {
        name: [read_json(Path(f, "about.json"))["chosen"] for f in own]
        for name, own in folders.items()
    }
    with replacing_files_in(job.output[0]) as stage:
        section = tradeoff_section(
            stage, params.labels, comparisons, chosen, params.model, params.k
        )
        write_section(stage, section)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
