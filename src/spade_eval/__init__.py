"""Measure serendipity in recommender systems. Start with `evaluate`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spade_eval.errors import InputError
    from spade_eval.evaluation import evaluate
    from spade_eval.inputs.columns import Layout
    from spade_eval.inputs.files import File
    from spade_eval.metrics.options import SpadeOptions
    from spade_eval.metrics.sets import set_report
    from spade_eval.result import Result

__all__ = ["File", "InputError", "Layout", "Result", "SpadeOptions", "evaluate", "set_report"]

# Loaded on first use, so that each workflow job imports only what its environment holds.
_HOMES = {
    "File": "inputs.files",
    "InputError": "errors",
    "Layout": "inputs.columns",
    "Result": "result",
    "SpadeOptions": "metrics.options",
    "evaluate": "evaluation",
    "set_report": "metrics.sets",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
