# Optional studies. Each measures per data set and seed, then makes one report section.

from spade_eval.runtime.limits import study_depth

STUDIES = ("sensitivity", "audit", "tradeoff", "tuning")
EVERY_SEED = {"dataset": PLAN.datasets, "seed": CONFIG.seeds}
AT_TABLE_K = {
    "options": PLAN.options(),
    "primitive": CONFIG.primitive,
    "k": CONFIG.table_k,
}
SECTION = {
    "labels": {name: PLAN.label(name) for name in PLAN.datasets},
    "seeds": CONFIG.seeds,
    "k": CONFIG.table_k,
}

PRIMITIVES = list(dict.fromkeys([CONFIG.primitive, *CONFIG.sensitivity.primitives]))
RANKED = list(dict.fromkeys([*CONFIG.algorithms, *PLAN.ranked(*PRIMITIVES)]))
REFITTED = [name for name in CONFIG.algorithms if name not in CONFIG.lists]
# An outside primitive list cannot be made anew for a sample.
SHARES = [
    str(s)
    for s in CONFIG.sensitivity.sample_shares
    if CONFIG.primitive not in CONFIG.lists
]
HONEST = ["ease", "popularity", "random"]
TUNED = {name: f"{name}{algorithms.TUNED}" for name in algorithms.grids(CONFIG)}
BESIDE_TUNED = list(dict.fromkeys([*sum(TUNED.items(), ()), "popularity", "random"]))


use rule job as sensitivity_measure with:
    input:
        **CONTEXT,
        lists=each(LISTS, algorithm=RANKED),
        scores=each(SCORES, algorithm=CONFIG.algorithms),
        samples=lambda w: expand(
            SCORES,
            dataset=[f"{w.dataset}{SAMPLE}{share}" for share in SHARES],
            seed=w.seed,
            algorithm=REFITTED,
        ),
        clock=clock("sensitivity_measure"),
    output:
        measured=SEED / "studies" / "sensitivity.zip",
    log:
        SEED_LOGS / "sensitivity.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows, repeats=5),
    params:
        **AT_TABLE_K,
        algorithms=CONFIG.algorithms,
        ranked=RANKED,
        refitted=REFITTED,
        primitives=PRIMITIVES,
        shares=SHARES,
        alphas=CONFIG.sensitivity.alphas,
        weights=CONFIG.sensitivity.weights,
        code=code("studies/sensitivity"),
    message:
        "Varying the options on {wildcards.dataset}, seed {wildcards.seed}"


use rule job as sensitivity_section with:
    input:
        measured=expand(rules.sensitivity_measure.output, **EVERY_SEED),
        clock=clock("sensitivity_section"),
    output:
        section=section_of("sensitivity"),
    log:
        LOGS / "sensitivity.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        code=code("studies/sensitivity_section"),
    message:
        "Writing the sensitivity section"


use rule job as audit_measure with:
    input:
        **CONTEXT,
        lists=each(LISTS, algorithm=HONEST),
        deep=deep_lists("ease", study_depth(CONFIG.table_k)),
        reference=reference_of,
        clock=clock("audit_measure"),
    output:
        measured=SEED / "studies" / "audit.zip",
    log:
        SEED_LOGS / "audit.log",
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=5),
    params:
        **AT_TABLE_K,
        **REFERENCE,
        honest=HONEST,
        thresholds=CONFIG.audit.thresholds,
        code=code("studies/audit"),
    message:
        "Cheating on {wildcards.dataset}, seed {wildcards.seed}"


use rule job as audit_section with:
    input:
        measured=expand(rules.audit_measure.output, **EVERY_SEED),
        clock=clock("audit_section"),
    output:
        section=section_of("audit"),
    log:
        LOGS / "audit.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        options=PLAN.options(),
        code=code("studies/audit_section"),
    message:
        "Writing the audit section"


use rule job as tradeoff_measure with:
    input:
        **CONTEXT,
        validation=list(VALIDATION.values()),
        tuned=tuning_choice(CONFIG.tradeoff.model),
        deep=deep_lists(CONFIG.tradeoff.model, study_depth(CONFIG.table_k)),
        clock=clock("tradeoff_measure"),
    output:
        measured=SEED / "studies" / "tradeoff.zip",
    log:
        SEED_LOGS / "tradeoff.log",
    conda:
        PLAN.environment(CONFIG.tradeoff.model)
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=5),
    params:
        **AT_TABLE_K,
        algorithm=CONFIG.tradeoff.model,
        model=PLAN.model(CONFIG.tradeoff.model),
        strengths=CONFIG.tradeoff.strengths,
        max_ndcg_loss=CONFIG.tradeoff.max_ndcg_loss,
        files=PLAN.model_files(CONFIG.tradeoff.model),
        code=PLAN.model_code("studies/tradeoff", CONFIG.tradeoff.model),
    message:
        "Re-ranking on {wildcards.dataset}, seed {wildcards.seed}"


use rule job as tradeoff_section with:
    input:
        measured=expand(rules.tradeoff_measure.output, **EVERY_SEED),
        clock=clock("tradeoff_section"),
    output:
        section=section_of("tradeoff"),
    log:
        LOGS / "tradeoff.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        model=CONFIG.tradeoff.model,
        code=code("studies/tradeoff_section"),
    message:
        "Writing the tradeoff section"


use rule job as tuning_section with:
    input:
        scores=expand(
            SCORES, dataset=PLAN.datasets, algorithm=BESIDE_TUNED, seed=CONFIG.seeds
        ),
        choices=expand(
            rules.tune.output,
            dataset=PLAN.datasets,
            model=list(TUNED),
            seed=CONFIG.seeds,
        ),
        clock=clock("tuning_section"),
    output:
        section=section_of("tuning"),
    log:
        LOGS / "tuning.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        algorithms=BESIDE_TUNED,
        tuned=TUNED,
        code=code("studies/tuning_section"),
    message:
        "Writing the tuning section"
