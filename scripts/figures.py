from spade_job import Job, run

from spade_eval.core.objects import read_object
from spade_eval.paper.case_section import case_study_blocks
from spade_eval.report.document import Block, Section, write_section
from spade_eval.report.figures import draw_figures
from spade_eval.report.files import write_tables_of


@run
def main(job: Job) -> None:
    summary, folder = read_object(job.input.summary), job.output.section.parent
    write_tables_of(job.stage / job.wildcards.dataset / "tables", [summary])
    blocks: list[Block] = [*draw_figures(folder, summary)]
    for path in job.input.cases:
        blocks += case_study_blocks(folder, summary.label, *read_object(path))
    write_section(folder, Section(summary.label, blocks))
