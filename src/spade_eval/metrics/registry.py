"""Every metric, by name."""

from collections.abc import Iterable
from importlib import import_module

from spade_eval.errors import unknown_name
from spade_eval.metrics.base import Metric

# Each module's metrics are found in the order in which it defines them.
MODULES = (
    "spade_eval.metrics.spade",
    "spade_eval.metrics.accuracy",
    "spade_eval.metrics.serendipity",
    "spade_eval.metrics.novelty",
    "spade_eval.metrics.spread",
)


def _collect(modules: Iterable[str]) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    for module in modules:
        for found in vars(import_module(module)).values():
            if isinstance(found, Metric) and metrics.setdefault(found.name, found) is not found:
                raise ValueError(f"two metrics are named {found.name}; one is in {module}")
    return metrics


METRICS = _collect(MODULES)
# These two depend on who else is tested, so they are given only on request.
DEFAULT_METRICS = tuple(name for name in METRICS if name not in ("spade_fitted", "spade_swapped"))


def select_metrics(names: Iterable[str]) -> list[str]:
    """The names in the registry's order. SPADE never comes without NDCG and hit rate."""
    chosen = {name.strip().lower() for name in names}
    if unknown := chosen - set(METRICS):
        raise unknown_name("metric", min(unknown), METRICS)
    if any(METRICS[name].family == "spade" for name in chosen):
        chosen |= {"ndcg", "hit_rate"}
    if "spade" in chosen:
        chosen |= {"hit_distance", "spade_unseen_share"}
    return [name for name in METRICS if name in chosen]
