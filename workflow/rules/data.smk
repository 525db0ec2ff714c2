# download -> read -> filter -> split


rule fetch:
    """Download everything, for compute nodes without internet."""
    input:
        [path for dataset in PLAN.datasets for path in PLAN.downloads(dataset)],


rule splits:
    """Stop at the splits, to make outside lists from them."""
    input:
        expand(list(SPLIT.values()), dataset=PLAN.datasets, seed=CONFIG.seeds),


rule download:
    output:
        # update() keeps Snakemake from deleting a good copy before the job starts.
        update(Path(CONFIG.cache_dir, "{dataset}", "{file}")),
    log:
        LOGS / "{dataset}" / "download-{file}.log",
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
        downloads=lambda w: PLAN.downloads(w.dataset),
        code=lambda w: PLAN.code("read", PLAN.reader(w.dataset)),
    output:
        interactions=DATASET / "interactions.parquet",
        item_table=DATASET / "items.parquet",
    log:
        LOGS / "{dataset}" / "read.log",
    benchmark:
        TIMINGS / "read.tsv"
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(PLAN.reading_load),
    params:
        reading=lambda w: PLAN.reading(w.dataset),
    message:
        "Reading {wildcards.dataset}"
    script:
        "../../scripts/read.py"


rule filter:
    input:
        interactions=rules.read.output.interactions,
        code=PLAN.code("filter"),
    output:
        DATASET / "core.parquet",
    log:
        LOGS / "{dataset}" / "filter.log",
    benchmark:
        TIMINGS / "filter.tsv"
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(sized.of_rows),
    params:
        settings=lambda w: PLAN.filtering(w.dataset),
        raw_counts=lambda w: PLAN.data(w.dataset).model_dump()["raw_counts"],
    message:
        "Filtering {wildcards.dataset}"
    script:
        "../../scripts/filter.py"


rule split:
    input:
        core=of_parent("core.parquet"),
        code=PLAN.code("split"),
    output:
        **SPLIT,
    log:
        SEED_LOGS / "split.log",
    benchmark:
        TIMINGS / "seed-{seed}" / "split.tsv"
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(sized.of_rows),
    params:
        settings=lambda w: PLAN.splitting(w.dataset),
    message:
        "Splitting {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/split.py"
