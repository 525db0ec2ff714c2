from spade_eval.analysis.uncertainty import compare
from spade_eval.core.objects import read_object
from spade_eval.metrics.options import SpadeOptions
from spade_eval.report.document import write_section
from spade_eval.studies.audit.measure import planted_check
from spade_eval.studies.audit.section import audit_section
from spade_eval.workflow.job import Job, grouped


def main(job: Job) -> None:
    folder, params = job.output.section.parent, job.params
    by_dataset = grouped(list(map(read_object, job.input.measured)), params.labels)
    comparisons = {
        name: compare({a: [s[a] for s in own] for a in own[0]}, params.seeds)
        for name, own in by_dataset.items()
    }
    own = [planted_check(seed, params.k, SpadeOptions(**params.options)) for seed in params.seeds]
    planted = compare({a: [s[a] for s in own] for a in own[0]}, params.seeds)
    write_section(folder, audit_section(folder, params.labels, comparisons, planted, params.k))
