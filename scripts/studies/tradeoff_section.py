from spade_eval.analysis.uncertainty import compare
from spade_eval.core.objects import read_object
from spade_eval.report.document import write_section
from spade_eval.studies.tradeoff.section import tradeoff_section
from spade_eval.workflow.job import Job, grouped


def main(job: Job) -> None:
    folder, params = job.output.section.parent, job.params
    by_dataset = grouped(list(map(read_object, job.input.measured)), params.labels)
    comparisons = {
        name: compare({a: [s[a] for s, _ in own] for a in own[0][0]}, params.seeds)
        for name, own in by_dataset.items()
    }
    chosen = {name: [strength for _, strength in own] for name, own in by_dataset.items()}
    section = tradeoff_section(folder, params.labels, comparisons, chosen, params.model, params.k)
    write_section(folder, section)
