# A split -> one top-K list per test user, from a model or from a user's file.

OBJECTIVE = PLAN.objective()
RERANKED = CONFIG.method_options.reranked
TO_FIT = {
    **MASKED,
    "item_table": lambda w: features_for(w, w.algorithm),
    "tuned": lambda w: expand(tuning_choice(w.algorithm), **w),
    "plugin": lambda w: users_files(PLAN.model_files(w.algorithm)),
}


rule fit:
    input:
        **with_recipe(
            "fit",
            DEEP,
            **TO_FIT,
            params=dict(
                model=lambda w: PLAN.model(w.algorithm),
                k=lambda w: PLAN.list_length(w.algorithm),
                lift_k=lambda w: PLAN.lift_k(w.dataset),
            ),
        ),
    output:
        lists=LISTS,
        deep=DEEP,
    log:
        SEED_LOGS / "fit-{algorithm}.log",
    benchmark:
        SEED_TIMINGS / "fit-{algorithm}.tsv"
    wildcard_constraints:
        algorithm=one_of(algorithms.fitted_names(CONFIG)),
    conda:
        lambda w: PLAN.environment(w.algorithm)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit),
    message:
        "Fitting {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/fit.py"


# Longer lists, for a reference that is not among the algorithms, and for the studies.
rule fit_deep:
    input:
        **with_recipe(
            "fit",
            DEEPER,
            **TO_FIT,
            params=dict(
                model=lambda w: PLAN.model(w.algorithm),
                depth=lambda w: int(w.depth),
            ),
        ),
    output:
        deep=DEEPER,
    log:
        SEED_LOGS / "fit-{algorithm}" / "{depth}.log",
    benchmark:
        SEED_TIMINGS / "fit-{algorithm}" / "{depth}.tsv"
    conda:
        lambda w: PLAN.environment(w.algorithm)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit),
    message:
        "Ranking {wildcards.depth} items with {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/fit.py"


# The default reference of the lift, unless tuned EASE is among the algorithms anyway.
rule fit_reference:
    input:
        **with_recipe(
            "fit_reference",
            REFERENCE_LISTS,
            **MASKED,
            validation=VALIDATION,
            params=dict(k=CONFIG.table_k, candidates=REFERENCE_MODELS),
        ),
    output:
        reference=REFERENCE_LISTS,
    log:
        SEED_LOGS / "reference.log",
    benchmark:
        SEED_TIMINGS / "reference.tsv"
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_reference, repeats=5),
    message:
        "Tuning the reference on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/fit_reference.py"


rule tune:
    input:
        **with_recipe(
            "tune",
            CHOICE,
            validation=VALIDATION,
            about=SPLIT["about"],
            item_table=(
                CONTEXT["item_table"]
                if OBJECTIVE["primitive"]
                else lambda w: features_for(w, w.model)
            ),
            plugin=lambda w: users_files(PLAN.tuning_files(w.model)),
            params=dict(
                grid=lambda w: algorithms.grid_of(CONFIG, w.model),
                objective=OBJECTIVE,
                k=CONFIG.table_k,
            ),
        ),
    output:
        choice=CHOICE,
    log:
        SEED_LOGS / "tune-{model}.log",
    benchmark:
        SEED_TIMINGS / "tune-{model}.tsv"
    conda:
        lambda w: PLAN.environment(w.model)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=10),
    message:
        "Tuning {wildcards.model} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/tune.py"


rule import_lists:
    input:
        **with_recipe(
            "import_lists",
            DEEP,
            **MASKED,
            files=lambda w: users_files([PLAN.outside_lists(**w)["path"]]),
            titles=lambda w: (
                [of_parent("items.parquet")(w)]
                if CONFIG.lists[w.algorithm].by_title
                else []
            ),
            params=dict(
                source=lambda w: PLAN.outside_lists(**w),
                layout=lambda w: PLAN.layout(w.dataset),
                k=lambda w: PLAN.list_length(w.algorithm),
                lift_k=lambda w: PLAN.lift_k(w.dataset),
                for_gate=CONFIG.gate is not None,
            ),
        ),
    output:
        lists=LISTS,
        deep=DEEP,
    log:
        SEED_LOGS / "import-{algorithm}.log",
    benchmark:
        SEED_TIMINGS / "import-{algorithm}.tsv"
    wildcard_constraints:
        algorithm=one_of(CONFIG.lists),
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    message:
        "Reading the lists of {wildcards.algorithm} for {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/import_lists.py"


if CONFIG.rerank_baselines:

    rule rerank_baselines:
        input:
            **with_recipe(
                "rerank_baselines",
                each(LISTS, algorithm=RERANKED)[0],
                **MASKED,
                item_table=CONTEXT["item_table"],
                lists=each(LISTS, algorithm=CONFIG.rerank_baselines)[0],
                params=dict(k=CONFIG.max_k, table_k=CONFIG.table_k),
            ),
        output:
            lists=each(LISTS, algorithm=RERANKED),
        log:
            SEED_LOGS / "rerank.log",
        benchmark:
            SEED_TIMINGS / "rerank.tsv"
        conda:
            "../../envs/compute.yaml"
        threads: THREADS
        resources:
            **sized.needs(sized.of_rows),
        message:
            "Re-ranking by the baselines on {wildcards.dataset}, seed {wildcards.seed}"
        script:
            "../../scripts/rerank_baselines.py"
