# A split -> one top-K list per test user, from a model or from a user's file.


rule fit:
    input:
        **SPLIT,
        tuned=lambda w: filled(tuning_choice(w.algorithm), w),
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
        code=lambda w: PLAN.model_code("fit", w.algorithm),
    message:
        "Fitting {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/fit.py"


# Choose hyperparameters on users held out from train. It never sees history or test.
rule tune:
    input:
        train=SPLIT["train"],
        about=SPLIT["about"],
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
        code=lambda w: PLAN.model_code("tune", w.model),
    message:
        "Tuning {wildcards.model} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/tune.py"


rule import_lists:
    input:
        **SPLIT,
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
        code=PLAN.code("import_lists"),
    message:
        "Reading the lists of {wildcards.algorithm} for {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/import_lists.py"
