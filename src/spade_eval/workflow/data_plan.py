"""The part of the plan that says where each data set comes from, and how it is split."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from os.path import lexists
from pathlib import Path
from typing import Any

from spade_eval.core.settings import declared
from spade_eval.datasets.cache import address_key, is_cached
from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.datasets.protocols import PARTS
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.files import paths_among
from spade_eval.records.provenance import public_address
from spade_eval.runtime.errors import InputError
from spade_eval.workflow.config import shipped
from spade_eval.workflow.resources import Demand
from spade_eval.workflow.schema import Config, Data
from spade_eval.workflow.sources import ITEM_FILE_KEYS, LOG_FILE_KEYS, files_in, placed_files

SAMPLE = "/sample-"
"""`ml-1m/sample-0.5` is ml-1m with half of its users; it goes through the same rules."""
WINDOW = "/cutoff-"
"""So does `shop/cutoff-2024-01-31`, which is one window of a backtest on shop."""
LAYOUT_KEYS = tuple(declared(Layout))
LOG_ROLES, ITEM_ROLES = (
    ("user", "item", "rating", "relevance", "time", "sequence"),
    ("item", "labels", "embedding", "title"),
)
OWN_FORMATS = ("log", "split")


@dataclass
class DataPlan:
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

    def parent(self, dataset: str) -> str:
        """The data set of the config that a window or a sample is of."""
        return dataset.partition("/")[0]

    def unsampled(self, dataset: str) -> str:
        return dataset.partition(SAMPLE)[0]

    def windows(self, *datasets: str) -> list[str]:
        """What is split, fitted and scored: a backtest's windows in order, or else the data set."""
        each = {name: [name + WINDOW + at for at in self.data(name).cutoffs] for name in datasets}
        return [one for name, own in each.items() for one in (own if own[1:] else [name])]

    def latest(self, datasets: Sequence[str]) -> list[str]:
        """Studies take splits for independent draws, so they get only a backtest's last window."""
        return [self.windows(name)[-1] for name in datasets]

    def cutoff_name(self, dataset: str) -> str:
        """Empty without a `cutoff`."""
        own = self.unsampled(dataset).partition(WINDOW)[2]
        return own or next(iter(self.data(dataset).cutoffs), "")

    def filled(self, path: str, dataset: str, seed: object) -> str:
        path = path.replace("{seed}", str(seed))
        return path.replace("{cutoff}", self.cutoff_name(dataset) or "{cutoff}")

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

    def own_file(self, dataset: str, key: str, seed: object = "") -> dict[str, Any] | None:
        """One of the user's files with its settings, with its path filled in."""
        file = getattr(self.data(dataset), key)
        return file and file.model_dump() | {"path": self.filled(file.path, dataset, seed)}

    def own_paths(self, dataset: str, keys: Sequence[str], seed: object = "") -> list[Path]:
        """Files or folders. Another data set's exported split is spelt as its rule spells it."""
        paths = paths_among(*(self.own_file(dataset, key, seed) for key in keys))
        return [self._as_export(path) or path for path in paths]

    def sources(self, dataset: str, keys: Sequence[str]) -> list[Path]:
        """What is read in place of a download: the user's files, or a folder filled by hand."""
        if self.is_own(dataset):
            return self.own_paths(dataset, keys)
        return [self.placed_folder(dataset)] * self._is_placed(dataset)

    def _is_placed(self, dataset: str) -> bool:
        return not self.data(dataset).generator and bool(placed_files(self.placed_folder(dataset)))

    def input_files(self) -> list[Path]:
        """The user's files, but for another data set's exported split, which is our own work."""
        paths = [path for name in self.datasets for path in self.sources(name, ITEM_FILE_KEYS)]
        for name, seed in product(self.datasets, self.config.seeds):
            paths += self.own_paths(name, LOG_FILE_KEYS, seed)
        return [path for path in files_in(set(paths)) if not path.match("seed-*/*.parquet")]

    def unverified(self, dataset: str) -> list[Path]:
        """The downloads that only their content identifies."""
        known = self.data(dataset).files
        paths = self.downloads(dataset)
        return [p for p in paths if not (known[p.name].checksum or known[p.name].members)]

    def _as_export(self, path: Path) -> Path | None:
        name, results = Path(*path.resolve().parts[-3:]), Path(self.config.results_dir)
        is_part = name.match("seed-*/*.parquet") and name.stem in PARTS
        is_ours = name.parts[0] in self.config.data and (results / name).resolve() == path.resolve()
        return results / name if is_part and is_ours else None

    def downloads(self, dataset: str) -> list[Path]:
        names = [] if self.is_own(dataset) or self._is_placed(dataset) else self.data(dataset).files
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
        return self.parent(dataset) in shipped("sources")["data"]

    def is_verified(self, dataset: str) -> bool:
        """Whether the files are downloaded under the checksums that we ship."""
        official = shipped("sources")["data"].get(dataset, {}).get("files", {})
        wanted = {name: (f.get("checksum"), f.get("members")) for name, f in official.items()}
        given = {name: (f.checksum, f.members) for name, f in self.data(dataset).files.items()}
        return bool(self.downloads(dataset)) and given == wanted

    def reading(self, dataset: str, items: bool = False, seed: object = "") -> dict[str, Any]:
        """What it takes to read the interactions or, apart from them, the items."""
        keys, roles = (ITEM_FILE_KEYS, ITEM_ROLES) if items else (LOG_FILE_KEYS, LOG_ROLES)
        data = self.data(dataset)
        layout = set(LAYOUT_KEYS) - {"padding"}
        layout -= {"time_format", "positive"} if items else {"label_separator"}
        settings = data.model_dump(include={"generator", *layout})
        settings |= {key: self.own_file(dataset, key, seed) for key in keys}
        settings["columns"] = {role: name for role, name in data.columns.items() if role in roles}
        if data.format == "log" and not items:
            settings["needs_rating"] = data.threshold is not None
            settings["needs_time"] = data.split != "users"
            is_ordered = bool(data.path and data.path.ordered)
            settings["by_order"] = is_ordered and data.split == "leave-last-out"
        if data.format == "split" and not items:
            settings |= data.model_dump(include={"threshold", "repeats", "drop_seen"})
        if data.format == "mind" and not items:
            settings["impressions"] = data.impressions
        sources = (data.files[path.name] for path in self.downloads(dataset))
        known_by = [s.checksum or s.members or [*map(address_key, s.addresses)] for s in sources]
        return settings | {"reader": FORMATS[str(data.format)], "downloads": known_by}

    def reading_demand(self, wildcards: Any, inputs: Any) -> Demand:
        """Published formats are streamed; a user's own log is held whole."""
        files = files_in(set(inputs))
        size = sum(path.stat().st_size for path in files if path.is_file())
        held = 20 * size if self.is_own(wildcards.dataset) else min(10 * size, 1e9)
        return Demand(extra_bytes=held, extra_minutes=size / 5e7)

    def filtering(self, dataset: str) -> dict[str, Any]:
        data = self.data(dataset)
        # A window knows of no other, unless it ends where that begins.
        cutoff, cutoffs = data.cutoffs.get(self.cutoff_name(dataset)), data.cutoffs.values()
        until = None if data.horizon else dict(pairwise(cutoffs)).get(cutoff or 0)
        window = {"cutoff": cutoff, "horizon": data.horizon, "until": until}
        by_protocol: dict[str, dict[str, Any]] = {
            "time": {"by_time": True, **window}
            | data.model_dump(include={"train_share", "repeats"}),
            "leave-last-out": {"last_out": True},
        }
        return {"threshold": data.threshold, "core": data.core, **by_protocol.get(data.split, {})}

    def dating(self, dataset: str) -> dict[str, Any] | None:
        """How to find the times of train. None where the protocol has no use for them."""
        data = self.data(dataset)
        protocol = self.filtering(dataset) | {"train_share": data.train_share}
        by_order = self.reading(dataset).get("by_order", False)
        return None if data.split == "users" else {"protocol": protocol, "by_order": by_order}

    def splitting(self, dataset: str) -> dict[str, Any]:
        settings = self.data(dataset).model_dump(
            include={"max_users", "train_share", "history_share"}
        )
        return settings | {"sample_share": float(dataset.partition(SAMPLE)[2] or 1)}
