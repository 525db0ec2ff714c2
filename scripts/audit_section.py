from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.uncertainty import compare
from spade_eval.atomic import replacing_files_in
from spade_eval.report.document import write_section
from spade_eval.studies.audit.section import audit_section
from spade_eval.workflow.gather import in_groups, read_variants


def main(job: Job) -> None:
    labels, seeds = job.params.labels, job.params.seeds
    folders = in_groups(job.input.variants, list(labels))
    comparisons = {name: compare(read_variants(own), seeds) for name, own in folders.items()}
    planted = compare(read_variants(job.input.planted), seeds)
    with replacing_files_in(job.output[0]) as stage:
        write_section(stage, audit_section(stage, labels, comparisons, planted, job.params.k))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
