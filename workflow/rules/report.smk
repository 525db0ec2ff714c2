# Summaries -> tables, figures and the report. These jobs are light, and stay local.

from spade_eval.workflow.outputs import ACROSS_DATASETS, PAPER_TABLES, TABLES


use rule job as dataset_tables with:
    input:
        summary=rules.summarise.output.summary,
        clock=clock("dataset_tables"),
    output:
        **tables_in(DATASET, TABLES),
    log:
        LOGS / "{dataset}" / "tables.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        code=code("report/dataset_tables"),
    message:
        "Writing the tables of {wildcards.dataset}"


use rule job as figures with:
    input:
        summary=rules.summarise.output.summary,
        cases=lambda w: cases_of([w.dataset]),
        clock=clock("figures"),
    output:
        section=RESULTS / "figures" / "{dataset}" / "section.json",
        curves=report(
            RESULTS / "figures" / "{dataset}" / "curves-spade.png",
            category="{dataset}",
        ),
    log:
        LOGS / "{dataset}" / "figures.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        cases=lambda w: len(cases_of([w.dataset])),
        code=code("report/figures"),
    message:
        "Drawing {wildcards.dataset}"


# The only rule that reads the published figures.
use rule job as html_report with:
    input:
        unpack(lambda w: report_inputs(PLAN.datasets, studies_in_report())),
        clock=clock("html_report"),
    output:
        **tables_in(RESULTS, [*TABLES, *PAPER_TABLES, *ACROSS_DATASETS]),
        report=report(RESULTS / "report.html", category="Report"),
    log:
        LOGS / "report.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        files=[str(PROJECT / "config" / "published.yaml")],
        settings=PLAN.resolved(),
        used={name: PLAN.used(name) for name in PLAN.datasets},
        studies=lambda w: studies_in_report(),
        missing=PLAN.left_out,
        code=code("report/html_report"),
    message:
        "Writing the tables and the report"


DEFAULT_OUTPUTS = [
    *rules.html_report.output,
    *expand(rules.dataset_tables.output, dataset=PLAN.datasets),
]


for study in STUDIES:

    rule:
        name:
            study
        input:
            DEFAULT_OUTPUTS,
            section_of(study),
