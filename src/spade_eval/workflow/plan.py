"""What the rules ask of the config. Each answer is narrow, so that a change reruns little."""

from collections.abc import Iterable
from dataclasses import asdict
from math import inf
from pathlib import Path
from typing import Any

from spade_eval.analysis.summary import LIFTS
from spade_eval.metrics.base import SAME_CATEGORY
from spade_eval.metrics.registry import ALL, DEFAULT_METRICS, METRICS, find_metric, select_metrics
from spade_eval.models.registry import MODELS, TUNED, default_grid
from spade_eval.records.provenance import public_address
from spade_eval.runtime.limits import depth_to_rerank
from spade_eval.runtime.plugins import is_plugin
from spade_eval.workflow import algorithms
from spade_eval.workflow.code import PROJECT
from spade_eval.workflow.data_plan import LAYOUT_KEYS, OWN_FORMATS, SAMPLE, DataPlan
from spade_eval.workflow.plugin_files import folder_of, found_files
from spade_eval.workflow.schema import SPLITTING_KEYS, Remote

CAPPED, PAPER_CAP = ("mind", "ml-20m", "netflix"), 10_000
REFERENCE_MODELS = MODELS["ease"], MODELS["slim_capped"]
"""One of these is the default reference of the lift."""


class Plan(DataPlan):
    # Algorithms

    def algorithms(self, dataset: str) -> list[str]:
        """The paper may have tuned EASE, so its data sets are compared with that too.

        Not past its cap on users, where there is no verdict and the seven fits take long.
        """
        config = self.config
        cap = self.data(dataset).max_users or inf
        is_compared = self.is_papers(dataset) and (
            self.parent(dataset) not in CAPPED or cap <= PAPER_CAP
        )
        adds = is_compared and "ease" in config.algorithms and "ease" in algorithms.grids(config)
        return list(dict.fromkeys([*config.algorithms, *[f"ease{TUNED}"] * adds]))

    def scored(self, dataset: str) -> list[str]:
        """The algorithms, and the lists that the published re-rankers add."""
        return [*self.algorithms(dataset), *self.config.method_options.reranked]

    def list_length(self, algorithm: str) -> int:
        config = self.config
        is_reranked = algorithm == config.rerank_baselines
        return depth_to_rerank(config.max_k, config.table_k) if is_reranked else config.max_k

    def methods(self) -> dict[str, list[str]]:
        return self.config.method_options.among(self.config.algorithms)

    def scored_together(self) -> list[str]:
        """The algorithms that one job scores: those of every data set, unless shards are used."""
        each = [*map(self.scored, self.datasets)] if self.config.shards == 1 else [[]]
        return [name for name in each[0] if all(name in own for own in each)]

    def fitted(self, dataset: str) -> list[str]:
        return [name for name in self.algorithms(dataset) if name not in self.config.lists]

    def built_in(self, dataset: str) -> list[str]:
        return [name for name in self.fitted(dataset) if "folder" not in self.model(name)]

    def model(self, algorithm: str) -> dict[str, Any]:
        return algorithms.model_spec(self.config, algorithm)

    def model_files(self, *names: str) -> list[str]:
        return [file for name in names for file in algorithms.plugin_files(self.config, name)]

    def environment(self, algorithm: str) -> str:
        own = algorithms.environment_of(self.config, algorithm)
        return str(Path(own or PROJECT / "envs" / "compute.yaml").resolve())

    def outside_lists(self, dataset: str, seed: str, algorithm: str) -> dict[str, Any]:
        file = self.config.lists[algorithm]
        path = self.filled(file.path.replace("{dataset}", self.parent(dataset)), dataset, seed)
        return file.model_dump() | {"path": path}

    def layout(self, dataset: str) -> dict[str, Any]:
        return self.data(dataset).model_dump(include=set(LAYOUT_KEYS))

    def objective(self) -> dict[str, Any]:
        """The metric that tuning goes by, with only those settings that it could read."""
        metric, name = self.config.tuning.metric, self.config.primitive
        by_user = "spade" if metric in LIFTS else metric
        family = "" if is_plugin(metric) else find_metric(by_user).family
        primitive = name if name in (SAME_CATEGORY, *self.config.lists) else self.model(name)
        return {
            "metric": metric,
            "maker": None if metric == "ndcg" else "spade_eval.workflow.tuning_objective:by_metric",
            "folders": self._folders([metric]),
            "options": self.options() if family in ("spade", "") else {},
            "primitive": None if family in ("spade", "accuracy", "spread") else primitive,
            "shared_scale": self.config.shared_scale and family not in ("spade", "accuracy"),
            "references": list(REFERENCE_MODELS) if metric in LIFTS else [],
        }

    def tuning_files(self, model: str) -> list[str]:
        """The plug-ins behind the model, the metric, and the primitive model if that is read."""
        fits = [model, *[self.config.primitive] * isinstance(self.objective()["primitive"], dict)]
        return self.model_files(*fits) + self.metric_files([self.config.tuning.metric])

    # Scores

    def metrics(self, dataset: str) -> dict[str, str | None]:
        """Their names, each with its folder if it is a plug-in.

        SPADE is always there. On a user's own data, its other readings come on request.
        """
        gated = [name for name in self.config.gate_options.gated if name in METRICS]
        # The sensitivity study reads only SPADE from a sample.
        given = [] if SAMPLE in dataset else [*(self.config.metrics or [ALL]), *gated]
        default = DEFAULT_METRICS if self.is_own(dataset) else METRICS
        names = [name for entry in given for name in (default if entry == ALL else [entry])]
        ours = select_metrics(["spade", *(name for name in names if not is_plugin(name))])
        return dict.fromkeys(ours) | self._folders(names)

    def _folders(self, names: Iterable[str]) -> dict[str, str | None]:
        return {name: folder_of(name, self.config.folders) for name in filter(is_plugin, names)}

    def metric_files(self, names: Iterable[str]) -> list[str]:
        found = (found_files(name, self.config.folders) for name in filter(is_plugin, names))
        return [str(path) for files in found for path in files]

    def reference(self, dataset: str) -> dict[str, Any] | None:
        """Where the curve's lists come from; None if the lift is off.

        Without an `algorithm`, the default is fitted in a job of its own. That is spared where
        tuned EASE is among the algorithms, and is tuned as the default would be.
        """
        config, ease = self.config, f"ease{TUNED}"
        if not config.lift:
            return None
        is_fitted = ease in self.algorithms(dataset) and config.tuning.metric == "ndcg"
        grid, usual = algorithms.grid_of(config, "ease") if is_fitted else [], default_grid("ease")
        is_usual = all(spec in usual for spec in grid) and all(spec in grid for spec in usual)
        return {
            "algorithm": config.reference or (ease if is_usual else None),
            "is_default": config.reference is None,
            "is_random": self.data(dataset).format != "split" and not self.dating(dataset),
            "is_outside": config.reference in config.lists,
            "models": [] if config.reference else list(REFERENCE_MODELS),
        }

    def lift_k(self, dataset: str) -> int:
        """The K of the curves, for which each algorithm keeps deep lists; 0 if there are none."""
        return self.config.table_k if self.config.has_lift and SAMPLE not in dataset else 0

    def about(self, dataset: str) -> dict[str, Any]:
        """What a summary says of how it was made."""
        config = self.config
        hyperparameters = {}
        for name in (name for name in self.fitted(dataset) if name not in self.tuned(dataset)):
            spec = self.model(name)
            hyperparameters[name] = dict(spec["hyperparameters"])
            if "wrapper" in spec:
                hyperparameters[name]["rerank"] = spec["wrapper"]["arguments"]["strength"]
        data = self.data(dataset)
        splitting = SPLITTING_KEYS if data.format != "split" else ()
        return {
            "protocol": data.model_dump(
                include={"threshold", "repeats", "drop_seen", "max_users", *splitting}
            ),
            "methods": self.methods(),
            "reranked": config.rerank_baselines or "",
            "label": self.label(dataset),
            "k": config.table_k,
            "primitive": config.primitive,
            "shared_scale": config.shared_scale,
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

    def used(self, dataset: str) -> dict[str, Any]:
        """The settings that the comparison with the paper checks against its protocol."""
        models = {}
        for name in self.fitted(dataset):
            spec, base = self.model(name), algorithms.tuned_from(self.config, name)
            grids, metric = algorithms.grids(self.config), self.config.tuning.metric
            own = {"grid": grids[base], "metric": metric} if base else {}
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
