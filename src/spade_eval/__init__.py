"""Measure serendipity in recommender systems. Start with `Evaluator`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spade_eval.api.evaluator import Evaluator as Evaluator
    from spade_eval.api.evaluator import evaluate as evaluate
    from spade_eval.api.reranking import rerank as rerank
    from spade_eval.api.result import Result as Result
    from spade_eval.inputs.columns import Layout as Layout
    from spade_eval.inputs.files import File as File
    from spade_eval.metrics.base import metric as metric
    from spade_eval.metrics.options import SpadeOptions as SpadeOptions
    from spade_eval.metrics.sets import set_report as set_report
    from spade_eval.models.base import Model as Model
    from spade_eval.models.base import Ranker as Ranker
    from spade_eval.runtime.errors import InputError as InputError
    from spade_eval.workflow.splitting import split_log as split_log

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
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
