from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.uncertainty import compare
from spade_eval.atomic import replacing_files_in
from spade_eval.report.document import write_section
from spade_eval.studies.tuning.section import tuning_section
from spade_eval.workflow.gather import in_groups, read_runs
from spade_eval.workflow.handover import read_json


def main(job: Job) -> None:
    params, datasets = job.params, list(job.params.labels)
    comparisons = {
        dataset: compare(read_runs(in_groups(paths, params.algorithms)), params.seeds)
        for dataset, paths in in_groups(job.input.scores, datasets).items()
    }
    records = {
        dataset: {
            model: list(map(read_json, own))
            for model, own in in_groups(paths, list(params.tuned)).items()
        }
        for dataset, paths in in_groups(job.input.choices, datasets).items()
    }
    with replacing_files_in(job.output[0]) as stage:
        section = tuning_section(stage, params.labels, comparisons, records, params.tuned, params.k)
        write_section(stage, section)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
