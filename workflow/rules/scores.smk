# A split and lists -> per-user scores -> one summary per data set.


# Where the test items lie. It serves every model and every K.
rule geometry:
    input:
        **SPLIT,
    output:
        GEOMETRY,
    log:
        SEED_LOGS / "geometry.log",
    benchmark:
        TIMINGS / "seed-{seed}" / "geometry.tsv"
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    params:
        planes=lambda w: PLAN.planes(w.dataset),
        code=PLAN.code("geometry"),
    message:
        "Finding the fronts of {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/geometry.py"


rule score:
    input:
        **CONTEXT,
        lists=LISTS,
    output:
        SCORES,
    log:
        SEED_LOGS / "score-{algorithm}.log",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    params:
        metrics=lambda w: PLAN.metrics(w.dataset),
        options=PLAN.options(),
        recorded=PLAN.recorded(),
        k=CONFIG.max_k,
        code=PLAN.code("score"),
    message:
        "Scoring {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/score.py"


# SPADE by group, the farthest hits, and one user's plane.
rule inspect_seed:
    input:
        **CONTEXT,
        lists=each(LISTS, algorithm=CONFIG.algorithms),
    output:
        breakdown=SEED / "analysis" / "breakdown.parquet",
        top_hits=SEED / "analysis" / "top_hits.parquet",
        plane=SEED / "analysis" / "plane.parquet",
    log:
        SEED_LOGS / "inspect.log",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    params:
        algorithms=CONFIG.algorithms,
        options=PLAN.options(),
        own_items=lambda w: bool(
            PLAN.data(w.dataset).features or PLAN.data(w.dataset).titles
        ),
        k=CONFIG.table_k,
        code=PLAN.code("inspect_seed"),
    message:
        "Breaking down SPADE on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/inspect_seed.py"


rule ablation:
    input:
        **SPLIT,
    output:
        SEED / "analysis" / "ablation.parquet",
    log:
        SEED_LOGS / "ablation.log",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows, repeats=3),
    params:
        code=PLAN.code("ablation"),
    message:
        "Comparing similarities on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/ablation.py"


rule case_studies:
    input:
        interactions=rules.read.output[0],
        item_table=rules.read_items.output[0],
    output:
        directory(DATASET / "case-studies"),
    log:
        LOGS / "{dataset}" / "case-studies.log",
    conda:
        "../../envs/compute.yaml"
    threads: 1
    resources:
        **sized.needs(sized.of_rows),
    params:
        cases=lambda w: PLAN.data(w.dataset).model_dump()["case_studies"],
        core=lambda w: PLAN.data(w.dataset).core,
        seeds=CONFIG.seeds,
        options=PLAN.options(),
        code=PLAN.code("case_studies"),
    message:
        "Case studies on {wildcards.dataset}"
    script:
        "../../scripts/case_studies.py"


# Means, intervals and paired tests over all seeds.
rule summarise:
    input:
        scores=each(SCORES, algorithm=CONFIG.algorithms, seed=CONFIG.seeds),
        item_table=rules.read_items.output[0],
        splits=each(SPLIT["about"], seed=CONFIG.seeds),
        breakdown=each(rules.inspect_seed.output.breakdown, seed=CONFIG.seeds),
        top_hits=each(rules.inspect_seed.output.top_hits, seed=CONFIG.seeds),
    output:
        directory(DATASET / "summary"),
    log:
        LOGS / "{dataset}" / "summarise.log",
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(sized.of_rows),
    params:
        algorithms=CONFIG.algorithms,
        seeds=CONFIG.seeds,
        label=lambda w: PLAN.label(w.dataset),
        recorded=PLAN.recorded(),
        k=CONFIG.table_k,
        code=PLAN.code("summarise"),
    message:
        "Intervals and tests for {wildcards.dataset}"
    script:
        "../../scripts/summarise.py"
