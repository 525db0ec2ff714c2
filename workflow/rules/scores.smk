# A split and lists -> per-user scores -> one summary per data set.


SHARD = SEED / "shards" / "{shard}"
PLACING = {
    "readings": lambda w: PLAN.among_metrics(
        w.dataset, "spade_fitted", "spade_swapped"
    ),
    "options": PLAN.options(),
    "code": code("scores/geometry"),
}
SCORING = {
    "metrics": lambda w: PLAN.metrics(w.dataset),
    "folders": lambda w: PLAN.metric_folders(PLAN.metrics(w.dataset)),
    "files": lambda w: PLAN.metric_files(PLAN.metrics(w.dataset)),
    "options": PLAN.options(),
    "primitive": CONFIG.primitive,
    "k": CONFIG.max_k,
    "code": code("scores/score"),
}


use rule job as geometry_shard with:
    input:
        **MASKED,
        clock=clock("geometry_shard"),
    output:
        geometry=SHARD / "geometry.parquet",
    log:
        SEED_LOGS / "shard-{shard}" / "geometry.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    params:
        **PLACING,
        shards=CONFIG.shards,
    message:
        "Finding the fronts of {wildcards.dataset}, seed {wildcards.seed}, shard {wildcards.shard}"


# Where the test items lie. It serves every model and every K.
use rule job as geometry with:
    input:
        **MASKED,
        shards=shards_of(rules.geometry_shard.output.geometry),
        clock=clock("geometry"),
    output:
        geometry=GEOMETRY,
    log:
        SEED_LOGS / "geometry.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    params:
        **PLACING,
    message:
        "Finding the fronts of {wildcards.dataset}, seed {wildcards.seed}"


use rule job as score_shard with:
    input:
        **CONTEXT,
        lists=LISTS,
        clock=clock("score_shard"),
    output:
        scores=SHARD / "scores" / "{algorithm}.parquet",
    log:
        SEED_LOGS / "shard-{shard}" / "score-{algorithm}.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    params:
        **SCORING,
        shards=CONFIG.shards,
    message:
        "Scoring {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}, shard {wildcards.shard}"


use rule job as score with:
    input:
        **CONTEXT,
        lists=LISTS,
        shards=shards_of(rules.score_shard.output.scores),
        clock=clock("score"),
    output:
        scores=SCORES,
    log:
        SEED_LOGS / "score-{algorithm}.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    params:
        **SCORING,
    message:
        "Scoring {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"


# What all the lists of one split show together: the lift, the checks and the breakdowns.
use rule job as inspect_seed with:
    input:
        **CONTEXT,
        lists=lambda w: expand(LISTS, algorithm=PLAN.algorithms(w.dataset), **w),
        reference=reference_of,
        groups=lambda w: (
            expand(rules.import_groups.output, **w)
            if PLAN.data(w.dataset).groups
            else []
        ),
        clock=clock("inspect_seed"),
    output:
        inspection=SEED / "inspection.zip",
    log:
        SEED_LOGS / "inspect.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    params:
        **REFERENCE,
        algorithms=lambda w: PLAN.algorithms(w.dataset),
        fitted=lambda w: PLAN.built_in(w.dataset),
        has_groups=lambda w: bool(PLAN.data(w.dataset).groups),
        options=PLAN.options(),
        primitive=CONFIG.primitive,
        k=CONFIG.max_k,
        table_k=CONFIG.table_k,
        code=code("scores/inspect_seed"),
    message:
        "Breaking down SPADE on {wildcards.dataset}, seed {wildcards.seed}"


# Means, intervals and paired tests over all seeds.
use rule job as summarise with:
    input:
        scores=lambda w: expand(
            SCORES, algorithm=PLAN.algorithms(w.dataset), seed=CONFIG.seeds, **w
        ),
        choices=lambda w: expand(
            rules.tune.output,
            model=PLAN.tuned(w.dataset).values(),
            seed=CONFIG.seeds,
            **w,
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
        tuned=lambda w: PLAN.tuned(w.dataset),
        seeds=CONFIG.seeds,
        options=PLAN.options(),
        about=lambda w: PLAN.about(w.dataset),
        code=code("scores/summarise"),
    message:
        "Intervals and tests for {wildcards.dataset}"
