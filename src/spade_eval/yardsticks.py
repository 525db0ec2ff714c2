"""The lists that `evaluate` measures against: the primitive model, the reference and baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from spade_eval.analysis.curve import is_deep_enough
from spade_eval.analysis.summary import display_name
from spade_eval.core.lists import Lists
from spade_eval.errors import InputError, unknown_name
from spade_eval.inputs.files import is_path, paths_among
from spade_eval.inputs.loading import Loaded
from spade_eval.limits import DEPTH, MAX_K, reference_depth
from spade_eval.metrics.base import SAME_CATEGORY, Context, Metric
from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS
from spade_eval.models.unasked import unasked_lists

SEED = 0
PRIMITIVE, REFERENCE = "primitive model", "reference"
HOW_TO_ASK = "Ask for it with --reference ease, or give deep lists with --reference FILE"


def is_name(source: Any, names: Sequence[str]) -> bool:
    """Whether this is the default or a name, and not a table to be read."""
    return source is None or (
        isinstance(source, str)
        and (source in (*names, *MODELS, SAME_CATEGORY) or not paths_among(source)[0].exists())
    )


@dataclass
class Yardsticks:
    """Each built-in model is fitted once, if the deepest lists are asked for first."""

    loaded: Loaded
    k: int
    _fitted: dict[str, Lists] = field(default_factory=dict)

    def built_in(self, name: str, depth: int) -> Lists:
        if name not in self._fitted or self._fitted[name].items.shape[1] < depth:
            model = build_model(SEED, MODELS[name])
            self._fitted[name] = model.lists_for(self.loaded.split, max(depth, self.k))
        return self._fitted[name].top(depth)

    def baseline_names(self, models: Sequence[str]) -> dict[str, str]:
        """Each model by the name of its row, which must differ from the user's names."""
        return {f"{m} (built in)" if m in self.loaded.lists else m: m for m in models}

    def primitive(
        self, primitive: Any, metrics: Mapping[str, Metric], shared_scale: bool
    ) -> tuple[Lists | Literal["category"] | None, str]:
        """The lists and their description. A model is fitted only if a metric reads it."""
        loaded = self.loaded
        if PRIMITIVE in loaded.others:
            label = str(primitive) if is_path(primitive) else "the given lists"
            return loaded.others[PRIMITIVE], label
        if primitive in loaded.lists:
            return loaded.lists[primitive].top(self.k), f"the given lists of {primitive}"
        if (name := (primitive or "popularity").lower()) == SAME_CATEGORY:
            return SAME_CATEGORY, name
        if name not in MODELS:
            valid = {*loaded.lists, *MODELS, SAME_CATEGORY}
            raise unknown_name("primitive model or file", primitive, valid)
        if not any(metric.needs_primitive for metric in metrics.values()):
            return None, name
        if shared_scale:
            raise InputError(f"{name}'s scores are on a scale of their own; give primitive lists")
        return self.built_in(name, self.k), name

    def reference(self, reference: Any, context: Context, table_k: int) -> tuple[Lists | None, str]:
        """The lists and their description, or None and the reason why there is no lift."""
        loaded, depth = self.loaded, reference_depth(table_k)
        if depth is None:
            return None, f"it is defined up to K = {MAX_K // DEPTH}"
        if reference is None:
            return self._unasked(context, depth)
        if REFERENCE in loaded.others:
            return loaded.others[REFERENCE], "the given reference"
        name, given = reference.lower(), loaded.lists.get(reference)
        if given and (name not in MODELS or is_deep_enough(context, given, table_k)):
            return given, display_name(reference)
        if name not in MODELS:
            raise unknown_name("reference model or file", reference, {*loaded.lists, *MODELS})
        return self.built_in(name, depth), f"the built-in {display_name(name)}"

    def _unasked(self, context: Context, depth: int) -> tuple[Lists | None, str]:
        found = unasked_lists(build_model(SEED, MODELS["ease"]), context.split, max(depth, self.k))
        if isinstance(found, str):
            return None, f"{found}. {HOW_TO_ASK}"
        self._fitted["ease"] = found
        return found.top(depth), "the built-in EASE"
