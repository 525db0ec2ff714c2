# A split -> one top-K list per test user, from a model or from a user's file.


use rule job as fit with:
    input:
        **MASKED,
        tuned=lambda w: expand(tuning_choice(w.algorithm), **w),
        clock=clock("fit"),
    output:
        lists=LISTS,
        deep=DEEP,
    log:
        SEED_LOGS / "fit-{algorithm}.log",
    wildcard_constraints:
        algorithm=one_of(algorithms.fitted_names(CONFIG)),
    conda:
        lambda w: PLAN.environment(w.algorithm)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit),
    params:
        model=lambda w: PLAN.model(w.algorithm),
        k=CONFIG.max_k,
        depth=lambda w: PLAN.depth(w.dataset, w.algorithm),
        files=lambda w: PLAN.model_files(w.algorithm),
        code=lambda w: PLAN.model_code("models/fit", w.algorithm),
    message:
        "Fitting {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"


# Longer lists, for a reference that is not among the algorithms, and for the studies.
use rule job as fit_deep with:
    input:
        **MASKED,
        tuned=lambda w: expand(tuning_choice(w.algorithm), **w),
        clock=clock("fit_deep"),
    output:
        deep=SEED / "deep" / "{depth}" / "{algorithm}.zip",
    log:
        SEED_LOGS / "fit-{algorithm}" / "{depth}.log",
    conda:
        lambda w: PLAN.environment(w.algorithm)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit),
    params:
        model=lambda w: PLAN.model(w.algorithm),
        files=lambda w: PLAN.model_files(w.algorithm),
        code=lambda w: PLAN.model_code("models/fit_deep", w.algorithm),
    message:
        "Ranking {wildcards.depth} items with {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"


REFERENCE_MODELS = "spade_eval.models.ease", "spade_eval.models.capped_slim"


# The default reference of the lift, unless tuned EASE is among the algorithms anyway.
use rule job as fit_reference with:
    input:
        **MASKED,
        clock=clock("fit_reference"),
    output:
        reference=SEED / "reference.zip",
    log:
        SEED_LOGS / "reference.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_reference, repeats=5),
    params:
        k=CONFIG.table_k,
        code=code("models/fit_reference", *REFERENCE_MODELS),
    message:
        "Tuning the reference on {wildcards.dataset}, seed {wildcards.seed}"


use rule job as tune with:
    input:
        **VALIDATION,
        about=SPLIT["about"],
        item_table=CONTEXT["item_table"] if PLAN.judge()["primitive"] else [],
        clock=clock("tune"),
    output:
        choice=SEED / "tuning" / "{model}.json",
    log:
        SEED_LOGS / "tune-{model}.log",
    conda:
        lambda w: PLAN.environment(w.model)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=10),
    params:
        grid=lambda w: algorithms.grid_specs(CONFIG, w.model),
        judge=PLAN.judge(),
        k=CONFIG.table_k,
        files=lambda w: PLAN.model_files(*PLAN.tuning_fits(w.model))
        + PLAN.metric_files([CONFIG.tuning.metric]),
        code=lambda w: PLAN.model_code("models/tune", *PLAN.tuning_fits(w.model)),
    message:
        "Tuning {wildcards.model} on {wildcards.dataset}, seed {wildcards.seed}"


use rule job as import_lists with:
    input:
        **MASKED,
        titles=lambda w: (
            [of_parent("items.parquet")(w)]
            if CONFIG.lists[w.algorithm].by_title
            else []
        ),
        clock=clock("import_lists"),
    output:
        lists=LISTS,
        deep=DEEP,
    log:
        SEED_LOGS / "import-{algorithm}.log",
    wildcard_constraints:
        algorithm=one_of(CONFIG.lists),
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_scores(CONFIG.max_k)),
    params:
        source=lambda w: PLAN.outside_lists(**w),
        files=lambda w: list(map(str, files_behind(PLAN.outside_lists(**w)))),
        layout=lambda w: PLAN.layout(w.dataset),
        k=CONFIG.max_k,
        depth=lambda w: PLAN.depth(w.dataset, w.algorithm),
        code=code("models/import_lists"),
    message:
        "Reading the lists of {wildcards.algorithm} for {wildcards.dataset}, seed {wildcards.seed}"
