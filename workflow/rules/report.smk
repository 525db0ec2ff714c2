# Summaries -> tables, figures and the report. These jobs are light, and stay local.
# update() keeps Snakemake from deleting a file that someone has edited during the run.

from spade_eval.workflow.outputs import ACROSS_DATASETS, PAPER_TABLES, TABLES

PUBLISHED = PROJECT / "config" / "published.yaml"


rule dataset_tables:
    input:
        summary=rules.summarise.output.summary,
    output:
        **tables_in(DATASET, TABLES),
    log:
        LOGS / "{dataset}" / "tables.log",
    benchmark:
        TIMINGS / "{dataset}" / "tables.tsv"
    localrule: True
    conda:
        "../../envs/report.yaml"
    message:
        "Writing the tables of {wildcards.dataset}"
    script:
        "../../scripts/dataset_tables.py"


rule figures:
    input:
        summary=rules.summarise.output.summary,
        cases=lambda w: cases_of([w.dataset]),
    output:
        section=RESULTS / "figures" / "{dataset}" / "section.json",
        curves=report(
            update(RESULTS / "figures" / "{dataset}" / "curves-spade.png"),
            category="{dataset}",
        ),
    log:
        LOGS / "{dataset}" / "figures.log",
    benchmark:
        TIMINGS / "{dataset}" / "figures.tsv"
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        cases=lambda w: len(cases_of([w.dataset])),
    message:
        "Drawing {wildcards.dataset}"
    script:
        "../../scripts/figures.py"


# The only rule that reads the published figures.
rule html_report:
    input:
        **report_inputs(PLAN.datasets),
        studies=lambda w: [section_of(study) for study in studies_in_report()],
        published=users_files([PUBLISHED])[0],
    output:
        **tables_in(RESULTS, [*TABLES, *PAPER_TABLES, *ACROSS_DATASETS]),
        report=report(update(RESULTS / "report.html"), category="Report"),
    log:
        LOGS / "report.log",
    benchmark:
        TIMINGS / "report.tsv"
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        settings=PLAN.resolved(),
        used={name: PLAN.used(name) for name in PLAN.datasets},
        missing=PLAN.left_out,
    message:
        "Writing the tables and the report"
    script:
        "../../scripts/html_report.py"


DEFAULT_OUTPUTS = [
    *map(str, rules.html_report.output),
    *expand(rules.dataset_tables.output, dataset=PLAN.datasets),
]


# Each study is a target, which adds its section to the report.
for study in STUDIES:

    rule:
        name:
            study
        input:
            DEFAULT_OUTPUTS,
            section_of(study),
