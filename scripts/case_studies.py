from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.plane import write_plane
from spade_eval.analysis.summary import write_frame
from spade_eval.atomic import replacing_files_in
from spade_eval.datasets.prepare import WHOLE, prepare
from spade_eval.metrics.options import SpadeOptions
from spade_eval.paper.cases import study_cases
from spade_eval.workflow.handover import read_items


def main(job: Job) -> None:
    all_ratings = prepare(job.input.interactions, core=job.params.core).parts[WHOLE]
    items, options = read_items(job.input.item_table), SpadeOptions(**job.params.options)
    cases, planes = study_cases(all_ratings, items, job.params.cases, job.params.seeds, options)
    with replacing_files_in(job.output[0]) as stage:
        write_frame(stage / "cases.parquet", cases)
        for number, plane in enumerate(planes):
            write_plane(stage / f"plane-{number:03}.parquet", plane)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
