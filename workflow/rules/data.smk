# download -> read -> filter -> split


# Download everything, for compute nodes without internet.
rule fetch:
    input:
        [path for dataset in PLAN.datasets for path in PLAN.downloads(dataset)],


# Stop at the splits, to make outside lists from them.
rule splits:
    input:
        expand(
            [*SPLIT.values(), *VALIDATION.values()],
            dataset=PLAN.datasets,
            seed=CONFIG.seeds,
        ),


rule download:
    input:
        clock=lambda w: (
            CLOCK
            if Path(CONFIG.cache_dir, w.dataset, w.file) in PLAN.outdated_downloads
            else ancient(CLOCK)
        ),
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
        "../../scripts/data/download.py"


use rule job as read with:
    input:
        downloads=lambda w: ancient(PLAN.downloads(w.dataset)),
        exports=lambda w: PLAN.exports(w.dataset),
        clock=clock("read"),
    output:
        log=DATASET / "interactions.parquet",
    log:
        LOGS / "{dataset}" / "read.log",
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(PLAN.reading_load),
    params:
        reader=lambda w: PLAN.reader(w.dataset),
        settings=lambda w: PLAN.reading(w.dataset),
        files=lambda w: PLAN.files(w.dataset),
        code=lambda w: code("data/read", PLAN.reader(w.dataset)),
    message:
        "Reading {wildcards.dataset}"


# Titles and features. No model depends on them.
use rule job as read_items with:
    input:
        downloads=lambda w: ancient(PLAN.downloads(w.dataset)),
        clock=clock("read_items"),
    output:
        table=DATASET / "items.parquet",
    log:
        LOGS / "{dataset}" / "read-items.log",
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(PLAN.reading_load),
    params:
        reader=lambda w: PLAN.reader(w.dataset),
        settings=lambda w: PLAN.reading(w.dataset, items=True),
        files=lambda w: PLAN.files(w.dataset, items=True),
        is_own=lambda w: PLAN.is_own(w.dataset),
        code=lambda w: code("data/read_items", PLAN.reader(w.dataset)),
    message:
        "Reading the items of {wildcards.dataset}"


use rule job as filter with:
    input:
        interactions=rules.read.output.log,
        clock=clock("filter"),
    output:
        core=DATASET / "core.parquet",
    log:
        LOGS / "{dataset}" / "filter.log",
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    params:
        settings=lambda w: PLAN.filtering(w.dataset),
        raw_counts=lambda w: PLAN.data(w.dataset).model_dump()["raw_counts"],
        verified=lambda w: PLAN.is_verified(w.dataset),
        code=code("data/filter"),
    message:
        "Filtering {wildcards.dataset}"


use rule job as split with:
    input:
        core=of_parent("core.parquet"),
        clock=clock("split"),
    output:
        **SPLIT,
    log:
        SEED_LOGS / "split.log",
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    params:
        settings=lambda w: PLAN.splitting(w.dataset),
        code=code("data/split"),
    message:
        "Splitting {wildcards.dataset}, seed {wildcards.seed}"


# Train, split once more in the paper's way. Settings are chosen on it, never on the test users.
use rule job as validation with:
    input:
        train=SPLIT["train"],
        clock=clock("validation"),
    output:
        **VALIDATION,
    log:
        SEED_LOGS / "validation.log",
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    params:
        code=code("data/validation"),
    message:
        "Holding out validation users on {wildcards.dataset}, seed {wildcards.seed}"


# The excluded pairs, and the rows of a user's own split that were no positives.
use rule job as import_masks with:
    input:
        exports=lambda w: PLAN.exports(w.dataset),
        clock=clock("import_masks"),
    output:
        masks=DATASET / "masks.zip",
    log:
        LOGS / "{dataset}" / "masks.log",
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    params:
        exclude=lambda w: PLAN.masking(w.dataset)["exclude"],
        split=lambda w: PLAN.masking(w.dataset)["split"],
        files=lambda w: PLAN.mask_files(w.dataset),
        layout=lambda w: PLAN.layout(w.dataset),
        code=code("data/import_masks"),
    message:
        "Reading what the lists of {wildcards.dataset} must skip"


use rule job as import_groups with:
    input:
        **MASKED,
        clock=clock("import_groups"),
    output:
        groups=SEED / "groups.zip",
    log:
        SEED_LOGS / "groups.log",
    conda:
        "../../envs/data.yaml"
    resources:
        **sized.needs(sized.of_rows),
    params:
        source=lambda w: PLAN.data(w.dataset).model_dump()["groups"],
        files=lambda w: list(map(str, files_behind(PLAN.data(w.dataset).groups.path))),
        layout=lambda w: PLAN.layout(w.dataset),
        code=code("data/import_groups"),
    message:
        "Reading the groups of {wildcards.dataset}, seed {wildcards.seed}"
