# Optional studies. Each measures per data set and seed, then makes one report section.

STUDIES = ("sensitivity", "audit", "tradeoff", "tuning")
# A study stays in the report, and up to date, until its folder is deleted.
# Snakemake reads its targets only after this file, hence sys.argv.
STUDIES_IN_REPORT = [
    s for s in STUDIES if s in sys.argv or (RESULTS / "studies" / s).is_dir()
]
EVERY_SEED = {"dataset": PLAN.datasets, "seed": CONFIG.seeds}
SECTION = {
    "labels": {name: PLAN.label(name) for name in PLAN.datasets},
    "seeds": CONFIG.seeds,
    "k": CONFIG.table_k,
}

PRIMITIVES = list(dict.fromkeys([CONFIG.primitive, *CONFIG.sensitivity.primitives]))
RANKED = list(dict.fromkeys([*CONFIG.algorithms, *PLAN.ranked(*PRIMITIVES)]))
REFITTED = [name for name in CONFIG.algorithms if name not in CONFIG.lists]
# An outside primitive list cannot be made anew for a sample.
SHARES = (
    []
    if CONFIG.primitive in CONFIG.lists
    else list(map(str, CONFIG.sensitivity.sample_shares))
)
HONEST = ["ease", "popularity", "random"]
TUNED = {name: f"{name}{algorithms.TUNED}" for name in algorithms.grids(CONFIG)}
BESIDE_TUNED = list(
    dict.fromkeys(
        [*(n for pair in TUNED.items() for n in pair), "popularity", "random"]
    )
)


rule vary:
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
    output:
        varied=SEED / "studies" / "sensitivity.parquet",
        agreement=SEED / "studies" / "agreement.parquet",
    log:
        SEED_LOGS / "sensitivity.log",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_rows, repeats=5),
    params:
        algorithms=CONFIG.algorithms,
        ranked=RANKED,
        refitted=REFITTED,
        primitives=PRIMITIVES,
        shares=SHARES,
        alphas=CONFIG.sensitivity.alphas,
        weights=CONFIG.sensitivity.weights,
        options=PLAN.options(),
        k=CONFIG.table_k,
        code=PLAN.code("sensitivity"),
    message:
        "Varying the options on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/sensitivity.py"


rule sensitivity_section:
    input:
        varied=expand(rules.vary.output.varied, **EVERY_SEED),
        agreement=expand(rules.vary.output.agreement, **EVERY_SEED),
    output:
        directory(RESULTS / "studies" / "sensitivity"),
    log:
        LOGS / "sensitivity.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        code=PLAN.code("sensitivity_section"),
    message:
        "Writing the sensitivity section"
    script:
        "../../scripts/sensitivity_section.py"


rule cheat:
    input:
        **CONTEXT,
        lists=each(LISTS, algorithm=HONEST),
    output:
        directory(SEED / "studies" / "audit"),
    log:
        SEED_LOGS / "audit.log",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=5),
    params:
        honest=HONEST,
        models={name: PLAN.model(name) for name in ("popularity", "ease")},
        thresholds=CONFIG.audit.thresholds,
        options=PLAN.options(),
        k=CONFIG.table_k,
        code=PLAN.model_code("audit", "ease"),
    message:
        "Cheating on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/audit.py"


rule planted:
    output:
        directory(RESULTS / "studies" / "planted" / "seed-{seed}"),
    log:
        LOGS / "planted-{seed}.log",
    localrule: True
    conda:
        "../../envs/compute.yaml"
    params:
        options=PLAN.options(),
        k=CONFIG.table_k,
        code=PLAN.code("planted"),
    message:
        "Planting discoveries, seed {wildcards.seed}"
    script:
        "../../scripts/planted.py"


rule audit_section:
    input:
        variants=expand(rules.cheat.output, **EVERY_SEED),
        planted=expand(rules.planted.output, seed=CONFIG.seeds),
    output:
        directory(RESULTS / "studies" / "audit"),
    log:
        LOGS / "audit.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        code=PLAN.code("audit_section"),
    message:
        "Writing the audit section"
    script:
        "../../scripts/audit_section.py"


rule rerank:
    input:
        **CONTEXT,
        tuned=tuning_choice(CONFIG.tradeoff.model),
    output:
        directory(SEED / "studies" / "tradeoff"),
    log:
        SEED_LOGS / "tradeoff.log",
    conda:
        "../../envs/compute.yaml"
    threads: THREADS
    resources:
        **sized.needs(sized.of_fit, repeats=5),
    params:
        model=PLAN.model(CONFIG.tradeoff.model),
        strengths=CONFIG.tradeoff.strengths,
        max_ndcg_loss=CONFIG.tradeoff.max_ndcg_loss,
        options=PLAN.options(),
        k=CONFIG.table_k,
        code=PLAN.model_code("tradeoff", CONFIG.tradeoff.model),
    message:
        "Re-ranking on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/tradeoff.py"


rule tradeoff_section:
    input:
        variants=expand(rules.rerank.output, **EVERY_SEED),
    output:
        directory(RESULTS / "studies" / "tradeoff"),
    log:
        LOGS / "tradeoff.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        model=CONFIG.tradeoff.model,
        code=PLAN.code("tradeoff_section"),
    message:
        "Writing the tradeoff section"
    script:
        "../../scripts/tradeoff_section.py"


rule tuning_section:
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
    output:
        directory(RESULTS / "studies" / "tuning"),
    log:
        LOGS / "tuning.log",
    localrule: True
    conda:
        "../../envs/report.yaml"
    params:
        **SECTION,
        algorithms=BESIDE_TUNED,
        tuned=TUNED,
        code=PLAN.code("tuning_section"),
    message:
        "Writing the tuning section"
    script:
        "../../scripts/tuning_section.py"
