# A split -> one top-K list per test user, from a model or from a user's file.


rule fit:
    input:
        **SPLIT,
        tuned=lambda w: filled(tuning_choice(w.algorithm), w),
        code=lambda w: PLAN.model_code("fit", w.algorithm),
    output:
        LISTS,
    log:
        SEED_LOGS / "fit-{algorithm}.log",
    benchmark:
        TIMINGS / "seed-{seed}" / "fit-{algorithm}.tsv"
    wildcard_constraints:
        algorithm=one_of(algorithms.fitted_names(CONFIG)),
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit),
    params:
        model=lambda w: PLAN.model(w.algorithm),
        k=CONFIG.max_k,
    message:
        "Fitting {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/fit.py"


rule tune:
    """Choose hyperparameters on users held out from train. It never sees history or test."""
    input:
        train=SPLIT["train"],
        about=SPLIT["about"],
        code=lambda w: PLAN.model_code("tune", w.model),
    output:
        SEED / "tuning" / "{model}.json",
    log:
        SEED_LOGS / "tune-{model}.log",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=10),
    params:
        grid=lambda w: algorithms.grid_specs(CONFIG, w.model),
        metric=CONFIG.tuning.metric,
        options=PLAN.options_for(CONFIG.tuning.metric),
        k=CONFIG.table_k,
    message:
        "Tuning {wildcards.model} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/tune.py"


rule import_lists:
    input:
        **SPLIT,
        code=PLAN.code("import_lists"),
    output:
        LISTS,
    log:
        SEED_LOGS / "import-{algorithm}.log",
    wildcard_constraints:
        algorithm=one_of(CONFIG.lists),
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    params:
        source=lambda w: PLAN.outside_lists(w.dataset, w.seed, w.algorithm),
        k=CONFIG.max_k,
    message:
        "Reading the lists of {wildcards.algorithm} for {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/import_lists.py"
