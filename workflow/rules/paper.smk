# The paper's case studies: single users and items, drawn on all ratings.


rule case_studies:
    input:
        **with_recipe(
            "case_studies",
            CASES,
            interactions=INTERACTIONS,
            item_table=ITEMS,
            params=dict(
                cases=lambda w: PLAN.data(w.dataset).model_dump()["case_studies"],
                core=lambda w: PLAN.data(w.dataset).core,
                seeds=CONFIG.seeds,
                options=OPTIONS,
            ),
        ),
    output:
        cases=CASES,
    log:
        LOGS / "{dataset}" / "case-studies.log",
    benchmark:
        TIMINGS / "{dataset}" / "case-studies.tsv"
    conda:
        "../../envs/compute.yaml"
    resources:
        **sized.needs(sized.of_rows),
    message:
        "Case studies on {wildcards.dataset}"
    script:
        "../../scripts/case_studies.py"
