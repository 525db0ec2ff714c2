# A split and lists -> per-user scores -> one summary per data set.


# The params of the rules that place test items on the planes, and of those that score lists.
PLACING = {
    "variants": lambda w: [
        name
        for name in PLAN.metrics(w.dataset)
        if name in ("spade_fitted", "spade_swapped")
    ],
    "options": OPTIONS,
}
SCORING = {
    "metrics": lambda w: PLAN.metrics(w.dataset),
    **CONTEXT_PARAMS,
    "k": CONFIG.max_k,
}
SCORED = PLAN.scored_together()
# The paths that `score` makes, and score_one must not. A ruleorder would fail where a module's
# user takes only one of the two rules.
SCORED_TOGETHER = (
    rf"(?:{one_of(WINDOWS)})/seed-\d+/scores/(?:{one_of(SCORED)})\.parquet$"
)


# Each user's plane: where the test items lie on it, and its shape under other similarities.
rule geometry:
    input:
        **with_recipe(
            "geometry",
            ABLATION,
            **MASKED,
            shards=shards_of(GEOMETRY_SHARD),
            params=PLACING,
        ),
    output:
        geometry=GEOMETRY,
        ablation=ABLATION,
    log:
        SEED_LOGS / "geometry.log",
    benchmark:
        SEED_TIMINGS / "geometry.tsv"
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    message:
        "Finding the obvious items of {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/geometry.py"


# The scores of a split's lists, and what they show together: the lift, checks and breakdowns.
rule score:
    input:
        **with_recipe(
            "score",
            DIAGNOSTICS,
            **CONTEXT,
            **REFERENCE,
            lists=lambda w: expand(LISTS, algorithm=PLAN.scored(w.dataset), **w),
            deep=lambda w: expand(DEEP, algorithm=PLAN.algorithms(w.dataset), **w),
            plugin=metric_plugins,
            groups=lambda w: (
                expand(GROUPS, **w) if PLAN.data(w.dataset).groups else []
            ),
            params=dict(
                **SCORING,
                reference=lambda w: PLAN.reference(w.dataset),
                gate=algorithms.gate_terms(CONFIG),
                checks=CONFIG.checks,
                scored=SCORED,
                algorithms=lambda w: PLAN.scored(w.dataset),
                fitted=lambda w: PLAN.built_in(w.dataset) + RERANKED,
                methods=PLAN.methods(),
                table_k=CONFIG.table_k,
            ),
        ),
    output:
        scores=each(SCORES, algorithm=SCORED),
        inspection=DIAGNOSTICS,
    log:
        SEED_LOGS / "score.log",
    benchmark:
        SEED_TIMINGS / "score.tsv"
    wildcard_constraints:
        dataset=one_of(WINDOWS),
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k, CONFIG.has_lift)),
    message:
        "Scoring the lists on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/score.py"


# Means, intervals and paired tests over all seeds and windows.
rule summarise:
    input:
        **with_recipe(
            "summarise",
            SUMMARY,
            scores=lambda w: of_every_split(
                SCORES, w.dataset, algorithm=PLAN.scored(w.dataset)
            ),
            choices=lambda w: of_every_split(
                CHOICE, w.dataset, model=PLAN.tuned(w.dataset).values()
            ),
            item_table=ITEMS,
            splits=lambda w: of_every_split(SPLIT["about"], w.dataset),
            inspections=lambda w: of_every_split(DIAGNOSTICS, w.dataset),
            params=dict(
                algorithms=lambda w: PLAN.scored(w.dataset),
                tuned=lambda w: PLAN.tuned(w.dataset),
                seeds=CONFIG.seeds,
                options=OPTIONS,
                about=lambda w: PLAN.about(w.dataset),
            ),
        ),
    output:
        summary=SUMMARY,
    log:
        LOGS / "{dataset}" / "summarise.log",
    benchmark:
        TIMINGS / "{dataset}" / "summarise.tsv"
    conda:
        "../../envs/compute.yaml"
    resources:
        **sized.needs(sized.of_rows),
    message:
        "Intervals and tests for {wildcards.dataset}"
    script:
        "../../scripts/summarise.py"


# Scores one algorithm alone: for a study, if it runs on only some data sets, or to gather shards.
rule score_one:
    input:
        **with_recipe(
            "score_one",
            SCORES,
            **CONTEXT,
            lists=LISTS,
            plugin=metric_plugins,
            shards=shards_of(SCORES_SHARD),
            params=SCORING,
        ),
    output:
        scores=SCORES,
    log:
        SEED_LOGS / "score-{algorithm}.log",
    benchmark:
        SEED_TIMINGS / "score-{algorithm}.tsv"
    wildcard_constraints:
        dataset=f"(?!{SCORED_TOGETHER}){with_samples(CONFIG.data)}",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    message:
        "Scoring {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/score_one.py"


# With `shards`, this and score_shard each do the work for one share of the test users.
rule geometry_shard:
    input:
        **with_recipe(
            "geometry",
            GEOMETRY_SHARD,
            **MASKED,
            params=dict(**PLACING, shards=CONFIG.shards),
        ),
    output:
        geometry=GEOMETRY_SHARD,
    log:
        SEED_LOGS / "shard-{shard}" / "geometry.log",
    benchmark:
        SEED_TIMINGS / "shard-{shard}" / "geometry.tsv"
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows),
    message:
        "Finding the obvious items of {wildcards.dataset}, seed {wildcards.seed}, shard {wildcards.shard}"
    script:
        "../../scripts/geometry.py"


rule score_shard:
    input:
        **with_recipe(
            "score_one",
            SCORES_SHARD,
            **CONTEXT,
            lists=LISTS,
            plugin=metric_plugins,
            params=dict(**SCORING, shards=CONFIG.shards),
        ),
    output:
        scores=SCORES_SHARD,
    log:
        SEED_LOGS / "shard-{shard}" / "score-{algorithm}.log",
    benchmark:
        SEED_TIMINGS / "shard-{shard}" / "score-{algorithm}.tsv"
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    message:
        "Scoring {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}, shard {wildcards.shard}"
    script:
        "../../scripts/score_one.py"
