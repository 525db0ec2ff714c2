from spade_job import Job, grouped, run

from spade_eval.analysis.uncertainty import compare
from spade_eval.metrics.scores import read_scores
from spade_eval.records.atomic import read_json
from spade_eval.report.document import write_section
from spade_eval.studies.tuning.section import tuning_section


def main(job: Job) -> None:
    folder, params = job.output.section.parent, job.params
    scores = grouped(list(map(read_scores, job.input.scores)), params.labels)
    choices = grouped(list(map(read_json, job.input.choices)), params.labels)
    comparisons = {
        name: compare(grouped(own, params.algorithms), params.seeds) for name, own in scores.items()
    }
    records = {name: grouped(own, params.tuned) for name, own in choices.items()}
    section = tuning_section(folder, params.labels, comparisons, records, params.tuned, params.k)
    write_section(folder, section)


if __name__ == "__main__":
    run(main)
