# A log: download -> read -> filter -> split. A user's own split: import_split.

OWN_SPLITS = {name for name, data in CONFIG.data.items() if data.format == "split"}


# Download everything, for compute nodes without internet.
rule fetch:
    input:
        [path for dataset in PLAN.datasets for path in PLAN.downloads(dataset)],


# Stop at the splits, to make outside lists from them.
rule splits:
    input:
        expand(
            [*SPLIT.values(), *VALIDATION],
            dataset=WINDOWS,
            seed=CONFIG.seeds,
        ),


rule download:
    input:
        recipe=download_recipe,
    output:
        # update() keeps Snakemake from deleting a good copy before the job starts.
        update(Path(CONFIG.cache_dir, "{dataset}", "{file}")),
    log:
        LOGS / "{dataset}" / "download-{file}.log",
    benchmark:
        TIMINGS / "{dataset}" / "download-{file}.tsv"
    localrule: True
    conda:
        "../../envs/download.yaml"
    params:
        source=lambda w: PLAN.download(w.dataset, w.file),
        by_hand=lambda w: str(PLAN.placed_folder(w.dataset)),
    message:
        "Downloading {wildcards.file}"
    script:
        "../../scripts/download.py"


rule read:
    input:
        **with_recipe(
            "read",
            INTERACTIONS,
            downloads=lambda w: ancient(PLAN.downloads(w.dataset)),
            files=lambda w: sources_of(w.dataset, ["path"]),
            params=dict(settings=lambda w: PLAN.reading(w.dataset)),
        ),
    output:
        interactions=INTERACTIONS,
    log:
        LOGS / "{dataset}" / "read.log",
    benchmark:
        TIMINGS / "{dataset}" / "read.tsv"
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(PLAN.reading_demand),
    message:
        "Reading {wildcards.dataset}"
    script:
        "../../scripts/read.py"


# Titles and features. No model depends on them.
rule read_items:
    input:
        **with_recipe(
            "read_items",
            ITEMS,
            downloads=lambda w: ancient(PLAN.downloads(w.dataset)),
            files=lambda w: sources_of(w.dataset, ["features", "titles"]),
            params=dict(settings=lambda w: PLAN.reading(w.dataset, items=True)),
        ),
    output:
        table=ITEMS,
    log:
        LOGS / "{dataset}" / "read-items.log",
    benchmark:
        TIMINGS / "{dataset}" / "read-items.tsv"
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(PLAN.reading_demand),
    message:
        "Reading the items of {wildcards.dataset}"
    script:
        "../../scripts/read_items.py"


rule filter:
    input:
        **with_recipe(
            "filter",
            CORE,
            interactions=of_parent("interactions.parquet"),
            params=dict(
                settings=lambda w: PLAN.filtering(w.dataset),
                raw_counts=lambda w: PLAN.data(w.dataset).model_dump()["raw_counts"],
                verified=lambda w: PLAN.is_verified(PLAN.parent(w.dataset)),
            ),
        ),
    output:
        core=CORE,
    log:
        LOGS / "{dataset}" / "filter.log",
    benchmark:
        TIMINGS / "{dataset}" / "filter.tsv"
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    message:
        "Filtering {wildcards.dataset}"
    script:
        "../../scripts/filter.py"


# Train is divided once more in the same way. Settings are chosen on that, never on test.
rule split:
    input:
        **with_recipe(
            "split",
            SPLIT["history"],
            core=lambda w: expand(CORE, dataset=PLAN.unsampled(w.dataset))[0],
            interactions=lambda w: (
                [of_parent("interactions.parquet")(w)]
                if PLAN.dating(w.dataset)
                else []
            ),
            params=dict(
                settings=lambda w: PLAN.splitting(w.dataset),
                dating=lambda w: PLAN.dating(w.dataset),
            ),
        ),
    output:
        **SPLIT,
        validation=VALIDATION,
        masks=SPLIT_MASKS,
    log:
        SEED_LOGS / "split.log",
    benchmark:
        SEED_TIMINGS / "split.tsv"
    wildcard_constraints:
        dataset=with_samples(set(CONFIG.data) - OWN_SPLITS),
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    message:
        "Splitting {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/split.py"


rule import_split:
    input:
        **with_recipe(
            "import_split",
            SPLIT["history"],
            files=lambda w: users_files(
                PLAN.own_paths(w.dataset, [*PARTS, "validation"], w.seed)
            ),
            params=dict(
                reading=lambda w: PLAN.reading(w.dataset, seed=w.seed),
                settings=lambda w: PLAN.splitting(w.dataset),
            ),
        ),
    output:
        **SPLIT,
        validation=VALIDATION,
        masks=SPLIT_MASKS,
    log:
        SEED_LOGS / "split.log",
    benchmark:
        SEED_TIMINGS / "split.tsv"
    wildcard_constraints:
        dataset=with_samples(OWN_SPLITS),
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(PLAN.reading_demand),
    message:
        "Reading the split of {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/import_split.py"


# The user's files of what can and what must not be recommended.
rule import_masks:
    input:
        **with_recipe("import_masks", MASKS, **own_tables("exclude", "catalogue")),
    output:
        masks=MASKS,
    log:
        SEED_LOGS / "masks.log",
    benchmark:
        SEED_TIMINGS / "masks.tsv"
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(PLAN.reading_demand),
    message:
        "Reading what the lists of {wildcards.dataset} must skip, seed {wildcards.seed}"
    script:
        "../../scripts/import_masks.py"


rule import_groups:
    input:
        **with_recipe("import_groups", GROUPS, **MASKED, **own_tables("groups")),
    output:
        groups=GROUPS,
    log:
        SEED_LOGS / "groups.log",
    benchmark:
        SEED_TIMINGS / "groups.tsv"
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    message:
        "Reading the groups of {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/import_groups.py"
