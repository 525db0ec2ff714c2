# Summaries -> tables, figures and the report. These jobs are light, and stay local.

from spade_eval.report.names import FIGURE_FILES, WORKFLOW_TABLE_FILES
from spade_eval.workflow.console import REPORT_STATUS, Outcome
from spade_eval.workflow.outputs import REPORT_TABLES, STUDY_TABLES

PUBLISHED = PROJECT / "config" / "published.yaml"
PAGE = RESULTS / "report.html"
FIGURES = RESULTS / "figures" / "{dataset}" / "section.json"
REPORT_PARAMS = {
    "settings": PLAN.resolved(),
    "used": {name: PLAN.used(name) for name in PLAN.datasets},
    "missing": PLAN.left_out,
}
OUTCOME = Outcome(str(RESULTS), list(PLAN.left_out.values()))


# One data set's own figures and tables, which are made even if another data set fails.
rule figures:
    input:
        **with_recipe(
            "figures",
            FIGURES.with_name("curves-spade.png"),
            summary=SUMMARY,
            cases=lambda w: cases_of([w.dataset]),
        ),
    output:
        section=FIGURES,
    log:
        LOGS / "{dataset}" / "figures.log",
    benchmark:
        TIMINGS / "{dataset}" / "figures.tsv"
    localrule: True
    conda:
        "../../envs/report.yaml"
    message:
        "Drawing {wildcards.dataset}"
    script:
        "../../scripts/figures.py"


# The only rule that reads the published figures.
rule html_report:
    input:
        **with_recipe(
            "html_report",
            PAGE,
            **report_inputs(PLAN.datasets, studies_in_report()),
            published=lambda w: users_files([PUBLISHED])[0],
            params=REPORT_PARAMS,
        ),
    output:
        status=RESULTS / REPORT_STATUS,
    log:
        LOGS / "report.log",
    benchmark:
        TIMINGS / "report.tsv"
    localrule: True
    conda:
        "../../envs/report.yaml"
    message:
        "Writing the tables and the report"
    script:
        "../../scripts/html_report.py"


# People edit tables, figures and the page, and Snakemake deletes or restores the outputs of a job
# that fails. So the rules above write those files without declaring them, and the rules below,
# which do nothing and cannot fail, declare them: as targets, and as inputs of users' rules.
rule report_page:
    input:
        finished_report,
    output:
        report(update(PAGE), category=category("Report")),
    localrule: True


rule report_table:
    input:
        finished_report,
    output:
        update(RESULTS / "tables" / "{file}"),
    wildcard_constraints:
        file=one_of(REPORT_TABLES),
    localrule: True


rule dataset_table:
    input:
        FIGURES,
    output:
        update(DATASET / "tables" / "{file}"),
    wildcard_constraints:
        file=one_of(WORKFLOW_TABLE_FILES),
    localrule: True


rule dataset_figure:
    input:
        FIGURES,
    output:
        report(update(FIGURES.with_name("{file}")), category=category("{dataset}")),
    wildcard_constraints:
        file=one_of(FIGURE_FILES),
    localrule: True


rule study_table:
    input:
        section_of("{study}"),
    output:
        update(RESULTS / "studies" / "{study}" / "{file}"),
    wildcard_constraints:
        file=one_of(STUDY_TABLES),
    localrule: True


DEFAULT_OUTPUTS = [
    PAGE,
    *expand(FIGURES.with_name("curves-spade.png"), dataset=PLAN.datasets),
]


# Each study is a target, which adds its section to the report.
for study in STUDIES:

    rule:
        name:
            study
        input:
            DEFAULT_OUTPUTS,
            section_of(study),
