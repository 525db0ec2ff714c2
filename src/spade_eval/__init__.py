"""Measure serendipity in recommender systems. Start with `Evaluator`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spade_eval.api.evaluator import Evaluator, evaluate
    from spade_eval.api.reranking import rerank
    from spade_eval.api.result import Result
    from spade_eval.inputs.columns import Layout
    from spade_eval.inputs.files import File
    from spade_eval.metrics.base import metric
    from spade_eval.metrics.options import SpadeOptions
    from spade_eval.metrics.sets import set_report
    from spade_eval.models.base import Model, Ranker
    from spade_eval.runtime.errors import InputError
    from spade_eval.workflow.splitting import split_log

__all__ = [
    "Evaluator",
    "File",
    "InputError",
    "Layout",
    "Model",
    "Ranker",
    "Result",
    "SpadeOptions",
    "evaluate",
    "metric",
    "rerank",
    "set_report",
    "split_log",
]

# Loaded on first use, so that each workflow job imports only what its environment holds.
_HOMES = {
    "File": "inputs.files",
    "InputError": "runtime.errors",
    "Layout": "inputs.columns",
    "Result": "api.result",
    "SpadeOptions": "metrics.options",
    "Evaluator": "api.evaluator",
    "Model": "models.base",
    "Ranker": "models.base",
    "evaluate": "api.evaluator",
    "metric": "metrics.base",
    "rerank": "api.reranking",
    "split_log": "workflow.splitting",
    "set_report": "metrics.sets",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
