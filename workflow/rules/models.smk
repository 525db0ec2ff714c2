# A split -> one top-K list per test user, from a model or from a user's file.

from spade_eval.inputs.files import files_behind


use rule job as fit with:
    input:
        **SPLIT,
        tuned=lambda w: expand(tuning_choice(w.algorithm), **w),
        clock=clock("fit"),
    output:
        lists=LISTS,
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
        files=lambda w: PLAN.model_files(w.algorithm),
        code=lambda w: PLAN.model_code("models/fit", w.algorithm),
    message:
        "Fitting {wildcards.algorithm} on {wildcards.dataset}, seed {wildcards.seed}"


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
        files=lambda w: PLAN.model_files(*PLAN.tuning_fits(w.model)),
        code=lambda w: PLAN.model_code("models/tune", *PLAN.tuning_fits(w.model)),
    message:
        "Tuning {wildcards.model} on {wildcards.dataset}, seed {wildcards.seed}"


use rule job as import_lists with:
    input:
        **SPLIT,
        clock=clock("import_lists"),
    output:
        lists=LISTS,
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
        code=code("models/import_lists"),
    message:
        "Reading the lists of {wildcards.algorithm} for {wildcards.dataset}, seed {wildcards.seed}"
