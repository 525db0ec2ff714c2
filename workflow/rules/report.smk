# Summaries -> tables, figures and the report. These jobs are light, and stay local.

TABLES = [
    *(
        "metrics.csv",
        "seeds.csv",
        "tests.csv",
        "sizes.csv",
        "breakdown.csv",
        "top_hits.csv",
    ),
    *(
        "notes.csv",
        "settings.json",
        "table.md",
        "table.tex",
        "all_metrics.md",
        "all_metrics.tex",
    ),
]
SUMMARIES = expand(rules.summarise.output, dataset=PLAN.datasets)
WITH_CASES = [name for name in PLAN.datasets if PLAN.data(name).case_studies]


rule tables:
    input:
        summaries=SUMMARIES,
    output:
        [RESULTS / "tables" / name for name in TABLES],
    log:
        LOGS / "tables.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        notes=NOTES,
        code=PLAN.code("tables"),
    message:
        "Writing the tables"
    script:
        "../../scripts/tables.py"


# The same tables for one data set, which survive the failure of another.
rule dataset_tables:
    input:
        summaries=[DATASET / "summary"],
    output:
        [DATASET / "tables" / name for name in TABLES],
    log:
        LOGS / "{dataset}" / "tables.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        notes=NOTES,
        code=PLAN.code("tables"),
    message:
        "Writing the tables of {wildcards.dataset}"
    script:
        "../../scripts/tables.py"


rule figures:
    input:
        summary=DATASET / "summary",
        plane=each(rules.inspect_seed.output.plane, seed=CONFIG.seeds[0])[0],
        cases=lambda w: [RESULTS / w.dataset / "case-studies"]
        * (w.dataset in WITH_CASES),
    output:
        report(
            directory(RESULTS / "figures" / "{dataset}"),
            patterns=["{name}.png"],
            category="{dataset}",
        ),
    log:
        LOGS / "{dataset}" / "figures.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        code=PLAN.code("figures"),
    message:
        "Drawing {wildcards.dataset}"
    script:
        "../../scripts/figures.py"


# The only rule that reads the published figures.
rule verdicts:
    input:
        published=portable(PROJECT / "config" / "published.yaml"),
        summaries=SUMMARIES,
        ablation=expand(rules.ablation.output, dataset=PLAN.datasets, seed=CONFIG.seeds),
        cases=expand(rules.case_studies.output, dataset=WITH_CASES),
    output:
        reproduction=report(RESULTS / "tables" / "reproduction.csv", category="Tables"),
        claims=report(RESULTS / "tables" / "claims.csv", category="Tables"),
        ablation=RESULTS / "tables" / "ablation.csv",
        sections=directory(RESULTS / "studies" / "paper"),
    log:
        LOGS / "verdicts.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        used={name: PLAN.used(name) for name in PLAN.datasets},
        with_cases=WITH_CASES,
        left_out=PLAN.left_out,
        code=PLAN.code("verdicts"),
    message:
        "Comparing with the paper"
    script:
        "../../scripts/verdicts.py"


rule html_report:
    input:
        summaries=SUMMARIES,
        figures=expand(rules.figures.output, dataset=PLAN.datasets),
        verdicts=rules.verdicts.output.sections,
        studies=[RESULTS / "studies" / name for name in STUDIES_IN_REPORT],
    output:
        report(RESULTS / "report.html", category="Report"),
    log:
        LOGS / "report.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        settings=PLAN.resolved(),
        has_paper_data=any(PLAN.data(name).raw_counts for name in PLAN.datasets),
        notes=NOTES,
        code=PLAN.code("report"),
    message:
        "Writing the report"
    script:
        "../../scripts/report.py"


DEFAULT_OUTPUTS = [
    *rules.html_report.output,
    *rules.tables.output,
    *expand(rules.dataset_tables.output, dataset=PLAN.datasets),
]


for study in STUDIES:

    rule:
        name:
            study
        input:
            DEFAULT_OUTPUTS,
            RESULTS / "studies" / study,
