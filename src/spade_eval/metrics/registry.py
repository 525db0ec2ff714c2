"""Every built-in metric, by name, and the choice among them and users' own."""

from collections.abc import Iterable, Mapping
from importlib import import_module

from spade_eval.metrics.base import Metric
from spade_eval.metrics.repeats import REPEAT_METRICS
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.plugins import OWN_HINT, import_plugin, is_plugin

# Each module's metrics are found in the order in which it defines them.
MODULES = (
    "spade_eval.metrics.spade",
    "spade_eval.metrics.accuracy",
    "spade_eval.metrics.repeats",
    "spade_eval.metrics.serendipity",
    "spade_eval.metrics.novelty",
    "spade_eval.metrics.spread",
)
ALL = "all"
RESERVED_NAMES = ("algorithm", "user", "k", "spade_lift", "model_lift")
# Users' own metrics had these names before ours did, so theirs take the place of ours.
REPLACEABLE = {"average_popularity", "content_diversity"}
REPLACEABLE |= {"long_tail_share", "long_tail_coverage", "recall_long_tail"}


def _collect(modules: Iterable[str]) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    for module in modules:
        for found in vars(import_module(module)).values():
            if isinstance(found, Metric) and metrics.setdefault(found.name, found) is not found:
                raise ValueError(f"two metrics are named {found.name}; one is in {module}")
    return metrics


METRICS = _collect(MODULES)
# These two depend on who else is tested, so they are given only on request.
ON_REQUEST = ("spade_fitted", "spade_swapped")
DEFAULT_METRICS = tuple(name for name in METRICS if name not in (*ON_REQUEST, *REPEAT_METRICS))


def find_metric(given: str | Metric, folders: Mapping[str, str | None] | None = None) -> Metric:
    """A metric itself, by its name, or as `module:name`, which lies in its entry of `folders`."""
    if isinstance(given, str) and not is_plugin(given):
        if (name := given.strip().lower()) not in METRICS:
            raise InputError(f"{unknown_name('metric', name, METRICS)}. {OWN_HINT}")
        return METRICS[name]
    found = given
    if isinstance(given, str):
        found = import_plugin(given.strip(), (folders or {}).get(given, "."))
    if not isinstance(found, Metric):
        raise InputError(f"{given!r} is no metric; make it one with spade_eval.metrics.base.metric")
    if not (found.name.isidentifier() and found.family.replace("-", "_").isidentifier()):
        raise InputError(f"the name and family of {found.name} may hold letters, digits and _")
    return found


def select_metrics(
    given: Iterable[str | Metric], folders: Mapping[str, str | None] | None = None
) -> dict[str, Metric]:
    """Ours in the registry's order, then the user's. SPADE never comes without NDCG and hit rate.

    >>> list(select_metrics(["spade"]))
    ['spade', 'hit_distance', 'spade_unseen_share', 'ndcg', 'hit_rate']
    """
    chosen: dict[str, Metric] = {}
    names: set[str] = set()
    for entry in given:
        for one in DEFAULT_METRICS if entry == ALL else [entry]:
            metric = find_metric(one, folders)
            if metric.name in REPLACEABLE and metric is METRICS[metric.name]:
                names.add(metric.name)
                continue
            ours = metric if metric.name in REPLACEABLE else METRICS.get(metric.name, metric)
            rivals = ours, chosen.setdefault(metric.name, metric)
            if rivals != (metric, metric) or metric.name in RESERVED_NAMES:
                raise InputError(f"the name {metric.name!r} is taken; rename your metric")
    names |= set(chosen)
    if any(metric.family == "spade" for metric in chosen.values()):
        names |= {"ndcg", "hit_rate"}
    if "spade" in names:
        names |= {"hit_distance", "spade_unseen_share"}
    return {name: metric for name, metric in METRICS.items() if name in names} | chosen
