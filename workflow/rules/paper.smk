# What the paper's third and fourth claims need.


use rule job as ablation with:
    input:
        **SPLIT,
        clock=clock("ablation"),
    output:
        table=SEED / "ablation.zip",
    log:
        SEED_LOGS / "ablation.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows, repeats=3),
    params:
        code=code("paper/ablation"),
    message:
        "Comparing similarities on {wildcards.dataset}, seed {wildcards.seed}"


use rule job as case_studies with:
    input:
        interactions=rules.read.output.log,
        item_table=rules.read_items.output.table,
        clock=clock("case_studies"),
    output:
        cases=DATASET / "case-studies.zip",
    log:
        LOGS / "{dataset}" / "case-studies.log",
    resources:
        **sized.needs(sized.of_rows),
    params:
        cases=lambda w: PLAN.data(w.dataset).model_dump()["case_studies"],
        core=lambda w: PLAN.data(w.dataset).core,
        seeds=CONFIG.seeds,
        options=PLAN.options(),
        code=code("paper/case_studies"),
    message:
        "Case studies on {wildcards.dataset}"
