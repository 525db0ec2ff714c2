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


def cases_of(datasets):
    having = [name for name in datasets if PLAN.data(name).case_studies]
    return expand(CASES, dataset=having)


def studies_in_report():
    """A study that was a target once stays, and stays up to date, until its folder is deleted."""
    asked = {*CONFIG.studies, *sys.argv}
    return [s for s in STUDIES if s in asked or LEDGER.was_made(section_of(s))]


def report_inputs(datasets, studies):
    return {
        "summaries": expand(SUMMARY, dataset=datasets),
        "figures": expand(FIGURES, dataset=datasets),
        "ablation": expand(ABLATION, dataset=datasets, seed=CONFIG.seeds),
        "cases": cases_of(datasets),
        "studies": [section_of(study) for study in studies],
    }


def finished_report(wildcards):
    """Tells the last lines of the run that it covers the report."""
    OUTCOME.wants_report = True
    OUTCOME.share()
    return RESULTS / REPORT_STATUS


def category(name):
    """`snakemake --report` runs no job, and shows the files that are there."""

    def of(wildcards):
        ledger = Ledger(RESULTS)
        is_current = all(own.is_current(ledger) for own in OUT_OF_DATE.values())
        warning = "" if is_current else " (OUT OF DATE: run the workflow again)"
        return name.format(**wildcards) + warning

    return of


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
