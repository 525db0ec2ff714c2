from spade_eval.workflow.job import Job, run_job
from spade_eval.atomic import replacing_files_in
from spade_eval.report.document import write_section
from spade_eval.studies.sensitivity.section import sensitivity_section
from spade_eval.workflow.gather import read_frames


def main(job: Job) -> None:
    varied, agreement = read_frames(job.input.varied), read_frames(job.input.agreement)
    with replacing_files_in(job.output[0]) as stage:
        write_section(
            stage, sensitivity_section(stage, job.params.labels, varied, agreement, job.params.k)
        )


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
