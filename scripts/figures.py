from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.plane import read_plane
from spade_eval.analysis.summary import read_frame, read_summary
from spade_eval.atomic import replacing_files_in
from spade_eval.paper.case_section import case_study_blocks
from spade_eval.report.document import Picture, Section, Table, write_section
from spade_eval.report.figures import draw_figures
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.tables import plane_table


def main(job: Job) -> None:
    summary, plane = read_summary(job.input.summary), read_plane(job.input.plane)
    about = (
        f", in the first seed and for the first algorithm, {summary.comparison.algorithms[0]}: "
        f"the user whose hits in the top {summary.k} lie farthest from the front in total"
    )
    with replacing_files_in(job.output[0]) as stage:
        blocks: list[str | Table | Picture] = [*draw_figures(stage, summary)]
        blocks += [draw_plane(stage / "plane", plane, summary.label, about), plane_table(plane, 10)]
        for folder in map(Path, job.input.cases):
            planes = [read_plane(path) for path in sorted(folder.glob("plane-*.parquet"))]
            blocks += case_study_blocks(
                stage, summary.label, read_frame(folder / "cases.parquet"), planes
            )
        write_section(stage, Section(summary.label, blocks))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
