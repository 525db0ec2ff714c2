from spade_eval.core.objects import read_object
from spade_eval.paper.case_section import case_study_blocks
from spade_eval.report.document import Picture, Section, Table, write_section
from spade_eval.report.figures import draw_figures
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.tables import plane_table
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    summary, folder = read_object(job.input.summary), job.output.section.parent
    blocks: list[str | Table | Picture] = [*draw_figures(folder, summary)]
    if plane := summary.plane:
        blocks += [draw_plane(folder / "plane", plane, summary.label), plane_table(plane, 10)]
    for path in job.input.cases:
        blocks += case_study_blocks(folder, summary.label, *read_object(path))
    write_section(folder, Section(summary.label, blocks))
