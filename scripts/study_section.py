from pathlib import Path
from typing import Any

import pandas as pd
from spade_job import Job, grouped, run

from spade_eval.analysis.uncertainty import compare
from spade_eval.core.objects import read_object
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.scores import read_scores
from spade_eval.records.atomic import read_json
from spade_eval.report.document import Section, write_section
from spade_eval.studies.audit.measure import planted_check
from spade_eval.studies.audit.section import audit_section
from spade_eval.studies.sensitivity.section import sensitivity_section
from spade_eval.studies.tradeoff.section import tradeoff_section
from spade_eval.studies.tuning.section import tuning_section


def section(job: Job, folder: Path) -> Section:
    study, seeds, settings = job.wildcards.study, job.params.seeds, job.params.settings
    labels, k = job.params.labels, job.params.k
    read = read_scores if study == "tuning" else read_object
    measured: list[Any] = list(map(read, job.input.measured))
    by_dataset = grouped(measured, labels)
    if study == "sensitivity":
        varied, agreement = map(pd.concat, zip(*measured, strict=True))
        return sensitivity_section(folder, labels, varied, agreement, k)
    if study == "audit":
        planted = [planted_check(seed, k, SpadeOptions(**settings["options"])) for seed in seeds]
        return audit_section(folder, labels, by_dataset, planted, k)
    if study == "tradeoff":
        return tradeoff_section(folder, labels, by_dataset, settings["model"], k)
    algorithms, tuned = settings["algorithms"], settings["tuned"]
    comparisons = {n: compare(grouped(own, algorithms), seeds) for n, own in by_dataset.items()}
    choices = grouped(list(map(read_json, job.input.choices)), labels)
    records = {name: grouped(own, tuned) for name, own in choices.items()}
    return tuning_section(folder, labels, comparisons, records, tuned, k)


@run
def main(job: Job) -> None:
    folder = job.output.section.parent
    write_section(folder, section(job, folder))
