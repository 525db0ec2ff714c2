# A split and lists -> per-user scores -> one summary per data set.


# Where the test items lie. It serves every model and every K.
use rule job as geometry with:
    input:
        **SPLIT,
        clock=clock("geometry"),
    output:
        geometry=GEOMETRY,
    log:
        SEED_LOGS / "geometry.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    params:
        planes=lambda w: PLAN.planes(w.dataset),
        code=code("scores/geometry"),
    message:
        "Finding the fronts of {wildcards.dataset}, seed {wildcards.seed}"


use rule job as score with:
    input:
        **CONTEXT,
        lists=LISTS,
        clock=clock("score"),
    output:
        scores=SCORES,
    log:
        SEED_LOGS / "score-{algorithm}.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    params:
        metrics=lambda w: PLAN.metrics(w.dataset),
        options=PLAN.options(),
        primitive=CONFIG.primitive,
        k=CONFIG.max_k,
        code=code("scores/score"),
    message:
        "Scoring {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"


# What all the lists of one split show together.
use rule job as inspect_seed with:
    input:
        **CONTEXT,
        lists=lambda w: expand(LISTS, algorithm=PLAN.algorithms(w.dataset), **w),
        clock=clock("inspect_seed"),
    output:
        inspection=SEED / "inspection.zip",
    log:
        SEED_LOGS / "inspect.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    params:
        algorithms=lambda w: PLAN.algorithms(w.dataset),
        options=PLAN.options(),
        primitive=CONFIG.primitive,
        scores_primitive=CONFIG.primitive in CONFIG.algorithms,
        k=CONFIG.table_k,
        code=code("scores/inspect_seed"),
    message:
        "Breaking down SPADE on {wildcards.dataset}, seed {wildcards.seed}"


# Means, intervals and paired tests over all seeds.
use rule job as summarise with:
    input:
        scores=lambda w: expand(
            SCORES, algorithm=PLAN.algorithms(w.dataset), seed=CONFIG.seeds, **w
        ),
        item_table=rules.read_items.output.table,
        splits=each(SPLIT["about"], seed=CONFIG.seeds),
        inspections=each(rules.inspect_seed.output.inspection, seed=CONFIG.seeds),
        clock=clock("summarise"),
    output:
        summary=DATASET / "summary.zip",
    log:
        LOGS / "{dataset}" / "summarise.log",
    resources:
        **sized.needs(sized.of_rows),
    params:
        algorithms=lambda w: PLAN.algorithms(w.dataset),
        seeds=CONFIG.seeds,
        label=lambda w: PLAN.label(w.dataset),
        options=PLAN.options(),
        primitive=CONFIG.primitive,
        k=CONFIG.table_k,
        code=code("scores/summarise"),
    message:
        "Intervals and tests for {wildcards.dataset}"
