# Optional studies. Each measures per data set and seed, then makes one report section.

from spade_eval.runtime.limits import study_depth

EVERY_SEED = {"dataset": STUDIED, "seed": CONFIG.seeds}
AT_TABLE_K = {**CONTEXT_PARAMS, "k": CONFIG.table_k}

PRIMITIVES = list(dict.fromkeys([CONFIG.primitive, *CONFIG.sensitivity.primitives]))
RANKED = list(dict.fromkeys([*CONFIG.algorithms, *with_lists(PRIMITIVES)]))
REFITTED = [name for name in CONFIG.algorithms if name not in CONFIG.lists]
# An outside primitive list cannot be made anew for a sample.
SHARES = [
    str(s)
    for s in CONFIG.sensitivity.sample_shares
    if CONFIG.primitive not in CONFIG.lists
]
HONEST = ["ease", "popularity", "random"]
TUNED = {
    name: f"{name}{algorithms.TUNED}"
    for name, grid in CONFIG.tuning.grids.items()
    if grid
}
BESIDE_TUNED = list(dict.fromkeys([*sum(TUNED.items(), ()), "popularity", "random"]))


rule sensitivity_measure:
    input:
        **with_recipe(
            "sensitivity",
            measured_by("sensitivity"),
            **CONTEXT,
            lists=each(LISTS, algorithm=RANKED),
            scores=each(SCORES, algorithm=CONFIG.algorithms),
            samples=lambda w: expand(
                SCORES,
                dataset=[f"{w.dataset}{SAMPLE}{share}" for share in SHARES],
                seed=w.seed,
                algorithm=REFITTED,
            ),
            params=dict(
                **AT_TABLE_K,
                algorithms=CONFIG.algorithms,
                ranked=RANKED,
                refitted=REFITTED,
                primitives=PRIMITIVES,
                shares=SHARES,
                alphas=CONFIG.sensitivity.alphas,
                weights=CONFIG.sensitivity.weights,
            ),
        ),
    output:
        measured=measured_by("sensitivity"),
    log:
        SEED_LOGS / "sensitivity.log",
    benchmark:
        SEED_TIMINGS / "sensitivity.tsv"
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows, repeats=5),
    message:
        "Varying the options on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/sensitivity.py"


rule audit_measure:
    input:
        **with_recipe(
            "audit",
            measured_by("audit"),
            **CONTEXT,
            **REFERENCE,
            lists=each(LISTS, algorithm=HONEST),
            deep=deep_lists("ease", study_depth(CONFIG.table_k)),
            params=dict(
                **AT_TABLE_K,
                reference=lambda w: PLAN.reference(w.dataset),
                honest=HONEST,
                thresholds=CONFIG.audit.thresholds,
            ),
        ),
    output:
        measured=measured_by("audit"),
    log:
        SEED_LOGS / "audit.log",
    benchmark:
        SEED_TIMINGS / "audit.tsv"
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=5),
    message:
        "Cheating on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/audit.py"


rule tradeoff_measure:
    input:
        **with_recipe(
            "tradeoff",
            measured_by("tradeoff"),
            **CONTEXT,
            validation=VALIDATION,
            tuned=tuning_choice(CONFIG.tradeoff.model),
            plugin=lambda w: users_files(PLAN.model_files(CONFIG.tradeoff.model)),
            deep=deep_lists(CONFIG.tradeoff.model, study_depth(CONFIG.table_k)),
            params=dict(
                **AT_TABLE_K,
                algorithm=CONFIG.tradeoff.model,
                model=PLAN.model(CONFIG.tradeoff.model),
                strengths=CONFIG.tradeoff.strengths,
                max_ndcg_loss=CONFIG.tradeoff.max_ndcg_loss,
            ),
        ),
    output:
        measured=measured_by("tradeoff"),
    log:
        SEED_LOGS / "tradeoff.log",
    benchmark:
        SEED_TIMINGS / "tradeoff.tsv"
    conda:
        PLAN.environment(CONFIG.tradeoff.model)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=5),
    message:
        "Re-ranking on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/tradeoff.py"


SECTION_SETTINGS = {
    "audit": {"options": OPTIONS},
    "tradeoff": {"model": CONFIG.tradeoff.model},
    "tuning": {"algorithms": BESIDE_TUNED, "tuned": TUNED},
}


rule study_section:
    input:
        **with_recipe(
            "study_section",
            section_of("{study}"),
            measured=measurements,
            choices=lambda w: expand(
                CHOICE,
                dataset=STUDIED,
                model=list(TUNED) if w.study == "tuning" else [],
                seed=CONFIG.seeds,
            ),
            params=dict(
                labels={
                    name: PLAN.label(name) + ", last window" * (name not in STUDIED)
                    for name in PLAN.datasets
                },
                seeds=CONFIG.seeds,
                k=CONFIG.table_k,
                settings=lambda w: SECTION_SETTINGS.get(w.study),
            ),
        ),
    output:
        section=section_of("{study}"),
    log:
        LOGS / "{study}.log",
    benchmark:
        TIMINGS / "{study}.tsv"
    localrule: True
    conda:
        "../../envs/report.yaml"
    message:
        "Writing the {wildcards.study} section"
    script:
        "../../scripts/study_section.py"
