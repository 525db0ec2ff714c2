"""What the rules ask of the config. Each answer is narrow, so that a change reruns little."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from math import inf
from os.path import lexists
from pathlib import Path
from typing import Any

from spade_eval.datasets.cache import address_key, is_cached
from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.datasets.protocols import PARTS
from spade_eval.errors import InputError
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.files import files_behind
from spade_eval.limits import reference_depth
from spade_eval.metrics.base import SAME_CATEGORY
from spade_eval.metrics.registry import ALL, DEFAULT_METRICS, METRICS, find_metric, select_metrics
from spade_eval.plugins import is_reference
from spade_eval.provenance import public_address
from spade_eval.workflow import algorithms
from spade_eval.workflow.code import PROJECT, code
from spade_eval.workflow.config import shipped
from spade_eval.workflow.plugin_files import folder_of, found_files
from spade_eval.workflow.resources import Load
from spade_eval.workflow.schema import SPLITTING_KEYS, Config, Data, Remote
from spade_eval.workflow.sources import (
    ITEM_FILE_KEYS,
    LOG_FILE_KEYS,
    OWN_FILE_KEYS,
    placed_files,
)

SAMPLE = "/sample-"
"""`ml-1m/sample-0.5` is ml-1m with half of its users; it goes through the same rules."""
LAYOUT_KEYS = tuple(field.name for field in fields(Layout))
LOG_ROLES, ITEM_ROLES = (
    ("user", "item", "rating", "relevance", "time"),
    ("item", "labels", "embedding", "title"),
)
CAPPED, PAPER_CAP = ("mind", "ml-20m", "netflix"), 10_000
OWN_FORMATS = ("log", "split")


@dataclass
class Plan:
    config: Config

    def __post_init__(self) -> None:
        if not self.datasets:
            raise InputError(" ".join(self.left_out.values()))

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The data sets that wait for a licence, with what to tell the user."""
        return {
            name: f"{self.label(name)} was left out. To add it, read its licence ({terms}) and set "
            f"accept_licenses: [{name}] in the config, or put its files in "
            f"{self.placed_folder(name)}."
            for name in self.config.datasets
            if (terms := self.data(name).license)
            and self.downloads(name)
            and name not in self.config.accept_licenses
        }

    @cached_property
    def datasets(self) -> list[str]:
        return [name for name in self.config.datasets if name not in self.left_out]

    # Data

    def parent(self, dataset: str) -> str:
        return dataset.partition(SAMPLE)[0]

    def data(self, dataset: str) -> Data:
        return self.config.data[self.parent(dataset)]

    def label(self, dataset: str) -> str:
        data = self.data(dataset)
        label = data.title or dataset
        return f"{label} (generated data)" if data.generator else label

    def placed_folder(self, dataset: str) -> Path:
        return Path(self.config.data_dir, dataset)

    def is_own(self, dataset: str) -> bool:
        return self.data(dataset).format in OWN_FORMATS

    def local_files(self, dataset: str, keys: Sequence[str] = OWN_FILE_KEYS) -> list[Path]:
        data = self.data(dataset)
        if self.is_own(dataset):
            return files_behind(*data.model_dump(include=set(keys)).values())
        return [] if data.generator else placed_files(self.placed_folder(dataset))

    def own_paths(self) -> list[Path]:
        """The user's files, but for another data set's exported split, which is our own work."""
        paths = [path for name in self.datasets for path in self.local_files(name)]
        return [path for path in paths if not path.match("seed-*/*.parquet")]

    def files(self, dataset: str, items: bool = False) -> list[str]:
        """The files whose content decides what is read. A verified download's is known."""
        sources = self.data(dataset).files
        unverified = [
            path
            for path in self.downloads(dataset)
            if not (sources[path.name].checksum or sources[path.name].members)
        ]
        own = self.local_files(dataset, ITEM_FILE_KEYS if items else LOG_FILE_KEYS)
        return [str(path) for path in (*own, *unverified) if not self._as_export(path)]

    def exports(self, dataset: str) -> list[Path]:
        """The parts of other data sets' splits that this one reads, as their rule names them."""
        return list(filter(None, map(self._as_export, self.local_files(dataset, LOG_FILE_KEYS))))

    def _as_export(self, path: Path) -> Path | None:
        name, results = Path(*path.resolve().parts[-3:]), Path(self.config.results_dir)
        is_part = name.match("seed-*/*.parquet") and name.stem in PARTS
        is_ours = name.parts[0] in self.config.data and (results / name).resolve() == path.resolve()
        return results / name if is_part and is_ours else None

    def downloads(self, dataset: str) -> list[Path]:
        names = [] if self.local_files(dataset) else self.data(dataset).files
        return [Path(self.config.cache_dir, dataset, name) for name in names]

    def download(self, dataset: str, file: str) -> dict[str, Any]:
        data = self.data(dataset)
        if data.license and dataset not in self.config.accept_licenses:
            raise InputError(f"{dataset} is downloaded only with accept_licenses: [{dataset}]")
        # Snakemake stores params, so a signed address reaches the job through the config instead.
        source = data.files[file]
        return source.model_dump(exclude_none=True) | {
            "url": [*map(public_address, source.addresses)]
        }

    @cached_property
    def outdated_downloads(self) -> list[Path]:
        """Our earlier downloads that are no longer the wanted files. Any other file is refused."""
        paths = (path for name in self.datasets for path in self.downloads(name) if lexists(path))
        sources = {path: self.data(path.parent.name).files[path.name] for path in paths}
        return [
            path
            for path, one in sources.items()
            if not is_cached(path, one.addresses, one.checksum, one.members or {})
        ]

    def is_papers(self, dataset: str) -> bool:
        return dataset in shipped("sources")["data"]

    def is_verified(self, dataset: str) -> bool:
        """Whether the files are downloaded under the checksums that we ship."""
        official = shipped("sources")["data"].get(dataset, {}).get("files", {})
        wanted = {name: (f.get("checksum"), f.get("members")) for name, f in official.items()}
        given = {name: (f.checksum, f.members) for name, f in self.data(dataset).files.items()}
        return bool(self.downloads(dataset)) and given == wanted

    def reader(self, dataset: str) -> str:
        return FORMATS[str(self.data(dataset).format)]

    def reading(self, dataset: str, items: bool = False) -> dict[str, Any]:
        """What it takes to read the interactions or, apart from them, the items."""
        keys, roles = (ITEM_FILE_KEYS, ITEM_ROLES) if items else (LOG_FILE_KEYS, LOG_ROLES)
        data = self.data(dataset)
        layout = set(LAYOUT_KEYS) - {"time_format" if items else "label_separator"}
        settings = data.model_dump(include={"generator", *keys, *layout})
        settings["columns"] = {role: name for role, name in data.columns.items() if role in roles}
        if data.format == "log" and not items:
            settings["needs_rating"] = data.threshold is not None
            settings["needs_time"] = data.split != "users"
        if data.format == "split" and not items:
            settings |= {"threshold": data.threshold, "drop_seen": data.drop_seen}
        if data.format == "mind" and not items:
            settings["impressions"] = data.impressions
        sources = (data.files[path.name] for path in self.downloads(dataset))
        known_by = [s.checksum or s.members or [*map(address_key, s.addresses)] for s in sources]
        return settings | {"downloads": known_by}

    def reading_load(self, wildcards: Any, inputs: Any) -> Load:
        """Published formats are streamed; a user's own log is held whole."""
        files = [*self.local_files(wildcards.dataset), *map(Path, inputs.downloads)]
        size = sum(path.stat().st_size for path in files if path.is_file())
        held = 20 * size if self.is_own(wildcards.dataset) else min(10 * size, 1e9)
        return Load(extra_bytes=held, extra_minutes=size / 5e7)

    def filtering(self, dataset: str) -> dict[str, Any]:
        data = self.data(dataset)
        by_protocol: dict[str, dict[str, Any]] = {
            "time": {"by_time": True, "cutoff": data.cutoff, "train_share": data.train_share},
            "leave-last-out": {"last_out": True},
        }
        return {"threshold": data.threshold, "core": data.core, **by_protocol.get(data.split, {})}

    def splitting(self, dataset: str) -> dict[str, Any]:
        settings = self.data(dataset).model_dump(
            include={"max_users", "train_share", "history_share"}
        )
        return settings | {"sample_share": float(dataset.partition(SAMPLE)[2] or 1)}

    # Algorithms

    def algorithms(self, dataset: str) -> list[str]:
        """The paper may have tuned EASE, so its data sets are compared with that too.

        Not past its cap on users, where there is no verdict and the seven fits take long.
        """
        config = self.config
        cap = self.data(dataset).max_users or inf
        is_compared = self.is_papers(dataset) and (dataset not in CAPPED or cap <= PAPER_CAP)
        adds = is_compared and "ease" in config.algorithms and "ease" in algorithms.grids(config)
        return list(dict.fromkeys([*config.algorithms, *[f"ease{algorithms.TUNED}"] * adds]))

    def fitted(self, dataset: str) -> list[str]:
        return [name for name in self.algorithms(dataset) if name not in self.config.lists]

    def built_in(self, dataset: str) -> list[str]:
        return [name for name in self.fitted(dataset) if "folder" not in self.model(name)]

    def model(self, algorithm: str) -> dict[str, Any]:
        return algorithms.model_spec(self.config, algorithm)

    def model_code(self, script: str, *names: str) -> str:
        return code(
            script, *(m for name in names for m in algorithms.modules_of(self.config, name))
        )

    def model_files(self, *names: str) -> list[str]:
        return [file for name in names for file in algorithms.plugin_files(self.config, name)]

    def environment(self, algorithm: str) -> str:
        own = algorithms.environment_of(self.config, algorithm)
        return str(Path(own or PROJECT / "envs" / "compute.yaml").resolve())

    def outside_lists(self, dataset: str, seed: str, algorithm: str) -> dict[str, Any]:
        file = self.config.lists[algorithm]
        path = file.path.replace("{dataset}", dataset).replace("{seed}", seed)
        return file.model_dump() | {"path": path}

    def layout(self, dataset: str) -> dict[str, Any]:
        return self.data(dataset).model_dump(include=set(LAYOUT_KEYS))

    def judge(self) -> dict[str, Any]:
        """The metric that tuning goes by, with only those settings that it could read."""
        metric, name = self.config.tuning.metric, self.config.primitive
        family = "" if is_reference(metric) else find_metric(metric).family
        primitive = name if name in (SAME_CATEGORY, *self.config.lists) else self.model(name)
        return {
            "metric": metric,
            "folders": self.metric_folders([metric]),
            "options": self.options() if family in ("spade", "") else {},
            "primitive": None if family in ("spade", "accuracy", "spread") else primitive,
        }

    def tuning_fits(self, model: str) -> list[str]:
        """The model, and the primitive one if tuning reads its lists."""
        return [model, *[self.config.primitive] * isinstance(self.judge()["primitive"], dict)]

    # Scores

    def metrics(self, dataset: str) -> list[str]:
        """SPADE is always there. On a user's own data, its other readings come on request."""
        given, default = (
            self.config.metrics or [ALL],
            DEFAULT_METRICS if self.is_own(dataset) else METRICS,
        )
        if SAMPLE in dataset:
            given = []  # the sensitivity study reads only SPADE from a sample
        names = [name for entry in given for name in (default if entry == ALL else [entry])]
        own = [name for name in names if is_reference(name)]
        return [*select_metrics(["spade", *(name for name in names if name not in own)]), *own]

    def among_metrics(self, dataset: str, *names: str) -> list[str]:
        return [name for name in names if name in self.metrics(dataset)]

    def metric_folders(self, names: Sequence[str]) -> dict[str, str | None]:
        return {name: folder_of(name, self.config.folders) for name in filter(is_reference, names)}

    def metric_files(self, names: Sequence[str]) -> list[str]:
        found = (found_files(name, self.config.folders) for name in filter(is_reference, names))
        return [str(path) for files in found for path in files]

    @property
    def reference(self) -> str:
        return self.config.reference or "ease"

    def depth(self, dataset: str, algorithm: str) -> int:
        """How deep an algorithm's lists must go to draw the reference curve; 0 if they do not."""
        is_used = algorithm == self.reference and SAMPLE not in dataset
        return (reference_depth(self.config.table_k) or 0) if is_used else 0

    def about(self, dataset: str) -> dict[str, Any]:
        """What a summary says of how it was made."""
        config = self.config
        hyperparameters = {}
        for name in (name for name in self.fitted(dataset) if name not in self.tuned(dataset)):
            spec = self.model(name)
            rerank = (
                {"rerank": spec["wrapper"]["arguments"]["strength"]} if "wrapper" in spec else {}
            )
            hyperparameters[name] = spec["hyperparameters"] | rerank
        return {
            "label": self.label(dataset),
            "k": config.table_k,
            "primitive": config.primitive,
            "reference": self.reference,
            "names": config.names,
            "hyperparameters": hyperparameters,
        }

    def tuned(self, dataset: str) -> dict[str, str]:
        """The tuned algorithms of a data set, each with its model."""
        bases = {
            name: algorithms.tuned_from(self.config, name) for name in self.algorithms(dataset)
        }
        return {name: base for name, base in bases.items() if base}

    def options(self) -> dict[str, Any]:
        return asdict(self.config.spade)

    def ranked(self, *primitives: str) -> list[str]:
        """Those of the primitive models that have lists."""
        return [name for name in primitives if name != SAME_CATEGORY]

    def used(self, dataset: str) -> dict[str, Any]:
        """The settings that the comparison with the paper checks against its protocol."""
        models = {}
        for name in self.fitted(dataset):
            spec, base = self.model(name), algorithms.tuned_from(self.config, name)
            tuning = self.config.tuning
            own = {"grid": tuning.grids[base], "metric": tuning.metric} if base else {}
            kind = {"class": spec["path"].partition(":")[2], "reranked": "wrapper" in spec}
            models[name] = (own or spec["hyperparameters"]) | kind
        keys = {*SPLITTING_KEYS, "threshold", "max_users", "impressions", "raw_counts"}
        data = self.data(dataset).model_dump(include=keys)
        return {
            "models": models,
            "data": data | {"verified": self.is_verified(dataset)},
            "spade": self.options(),
            "primitive": self.config.primitive,
        }

    def resolved(self) -> dict[str, Any]:
        """The config as the report shows it: what this run uses, without secrets."""
        shown = self.config.model_dump(exclude={"results_dir", "max_threads", "shards", "studies"})
        shown["data"] = {name: shown["data"][name] for name in self.datasets}
        for name, data in shown["data"].items():
            if data["format"] not in OWN_FORMATS:
                shown["data"][name] = {k: v for k, v in data.items() if k not in LAYOUT_KEYS}
            for file in data["files"].values():
                file["url"] = [*map(public_address, Remote(**file).addresses)]
        shown["models"] = self.used(self.datasets[0])["models"]
        return shown
