# download -> read -> filter -> split


# Download everything, for compute nodes without internet.
rule fetch:
    input:
        [path for dataset in PLAN.datasets for path in PLAN.downloads(dataset)],


# Stop at the splits, to make outside lists from them.
rule splits:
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
    message:
        "Downloading {wildcards.file}"
    script:
        "../../scripts/download.py"


rule read:
    input:
        downloads=lambda w: PLAN.downloads(w.dataset),
    output:
        DATASET / "interactions.parquet",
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
        code=lambda w: PLAN.code("read", PLAN.reader(w.dataset)),
    message:
        "Reading {wildcards.dataset}"
    script:
        "../../scripts/read.py"


# Titles and features. No model depends on them.
rule read_items:
    input:
        downloads=lambda w: PLAN.downloads(w.dataset),
    output:
        DATASET / "items.parquet",
    log:
        LOGS / "{dataset}" / "read-items.log",
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(PLAN.reading_load),
    params:
        reading=lambda w: PLAN.reading(w.dataset, items=True),
        code=lambda w: PLAN.code("read_items", PLAN.reader(w.dataset)),
    message:
        "Reading the items of {wildcards.dataset}"
    script:
        "../../scripts/read_items.py"


rule filter:
    input:
        interactions=rules.read.output[0],
    output:
        DATASET / "core.parquet",
    log:
        LOGS / "{dataset}" / "filter.log",
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(sized.of_rows),
    params:
        settings=lambda w: PLAN.filtering(w.dataset),
        raw_counts=lambda w: PLAN.data(w.dataset).model_dump()["raw_counts"],
        code=PLAN.code("filter"),
    message:
        "Filtering {wildcards.dataset}"
    script:
        "../../scripts/filter.py"


rule split:
    input:
        core=of_parent("core.parquet"),
    output:
        **SPLIT,
    log:
        SEED_LOGS / "split.log",
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        **sized.needs(sized.of_rows),
    params:
        settings=lambda w: PLAN.splitting(w.dataset),
        code=PLAN.code("split"),
    message:
        "Splitting {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../../scripts/split.py"
