import pandas as pd
from spade_job import Job, run

from spade_eval.core.objects import read_object
from spade_eval.report.document import write_section
from spade_eval.studies.sensitivity.section import sensitivity_section


def main(job: Job) -> None:
    varied, agreement = map(pd.concat, zip(*map(read_object, job.input.measured), strict=True))
    folder, params = job.output.section.parent, job.params
    write_section(folder, sensitivity_section(folder, params.labels, varied, agreement, params.k))


if __name__ == "__main__":
    run(main)
