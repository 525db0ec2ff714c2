# The paper's case studies: single users and items, drawn on all ratings.


rule case_studies:
    input:
        interactions=rules.read.output.interactions,
        item_table=rules.read_items.output.table,
    output:
        cases=DATASET / "case-studies.zip",
    log:
        LOGS / "{dataset}" / "case-studies.log",
    benchmark:
        TIMINGS / "{dataset}" / "case-studies.tsv"
    conda:
        "../../envs/compute.yaml"
    resources:
        **sized.needs(sized.of_rows),
    params:
        cases=lambda w: PLAN.data(w.dataset).model_dump()["case_studies"],
        core=lambda w: PLAN.data(w.dataset).core,
        seeds=CONFIG.seeds,
        options=PLAN.options(),
    message:
        "Case studies on {wildcards.dataset}"
    script:
        "../../scripts/case_studies.py"
