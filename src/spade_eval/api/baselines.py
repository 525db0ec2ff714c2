"""The lists that an Evaluator measures against: the primitive model, the reference, baselines."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from spade_eval.analysis.curve import is_deep_enough, require_depth
from spade_eval.analysis.hyperparameters import settings_text
from spade_eval.analysis.summary import own_name
from spade_eval.api.score_arrays import as_ranked
from spade_eval.core.lists import Lists
from spade_eval.inputs.files import Given, is_path, paths_among
from spade_eval.inputs.loading import Loaded, lists_in, named_apart, require_existing
from spade_eval.metrics.base import SAME_CATEGORY, Metric
from spade_eval.models.base import Model
from spade_eval.models.build import build_model
from spade_eval.models.reference import Reference, fit_reference, reference_from, spec_of
from spade_eval.models.registry import BUILT_IN, TUNED
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.limits import reference_depth
from spade_eval.runtime.messages import Message

PRIMITIVE, REFERENCE = "primitive model", "reference"


def is_name(source: Any) -> bool:
    """Whether this is a name, of a model or of other lists, and not a table to be read."""
    return isinstance(source, str) and (
        source in (*BUILT_IN, SAME_CATEGORY) or not paths_among(source)[0].exists()
    )


def name_of(model: Model) -> str:
    """
    >>> from spade_eval.models.ease import EASE
    >>> name_of(EASE(l2=30))
    'EASE(l2=30)'
    """
    settings = ", ".join(f"{key}={value}" for key, value in model.settings().items())
    return type(model).__name__ + f"({settings})" * bool(settings)


@dataclass(frozen=True)
class ReadEarly:
    """A table that was read with the split, so that a later change to it alters nothing."""

    lists: Lists | InputError
    """An error waits until the lists are needed, as `name` may turn out to be one in `recs`."""
    name: str | None
    label: str


def name_among(source: Any, given: Mapping[str, Lists]) -> str | None:
    """The lists that a primitive or a reference names. They come before a file of that name."""
    name = source.name if isinstance(source, ReadEarly) else source
    return name if isinstance(name, str) and name in given else None


@dataclass
class Baselines:
    """A built-in model is fitted once, if its deepest lists are asked for first."""

    loaded: Loaded
    k: int
    table_k: int
    seed: int = 0
    lift_k: int = 0
    """The K of the curves, for which the models' deep lists are kept; 0 if there are none."""
    notes: list[Message] = field(default_factory=list)
    """On the repairs to the lists that were read here."""
    _fitted: dict[str, tuple[Lists, Mapping[str, Any]]] = field(default_factory=dict)
    """Each model's lists and settings."""

    def built_in(self, name: str, depth: int = 0) -> Lists:
        depth = depth or self.k
        if name not in self._fitted or self._fitted[name][0].items.shape[1] < depth:
            spec = spec_of(name, self.loaded.split, self.table_k, self.seed)
            model = build_model(self.seed, **spec)
            lists = model.lists_for(self.loaded.split, depth, self.lift_k)
            self._fitted[name] = lists, model.settings()
        lists, settings = self._fitted[name]
        text = f"validation users chose {settings_text([settings])}"
        notes = [Message("tuned-settings", text, settings=settings)] if name.endswith(TUNED) else []
        return replace(lists.top(depth), notes=notes)

    def read(self, source: Given, role: str, depth: int, lift_k: int = 0) -> Lists:
        """One set of lists from a model object, a table or an array."""
        return self._lists_in(source, role, depth, lift_k, only_one=True)[role]

    def _lists_in(
        self, source: Given, name: str, depth: int, lift_k: int, **how: bool
    ) -> dict[str, Lists]:
        inputs, split = self.loaded.inputs, self.loaded.split
        if isinstance(source, Model):
            return {name: source.lists_for(split, depth, lift_k)}
        ranked = as_ranked(source, name, split, max(depth, reference_depth(lift_k)))
        return lists_in(inputs, ranked, name, split, depth, table=None, lift_k=lift_k, **how)

    def read_all(
        self, recs: Mapping[str, Model | Given], depth: int, lift_k: int = 0, for_gate: bool = False
    ) -> dict[str, Lists]:
        """Each algorithm's lists, of which one file may hold several."""
        require_existing(*recs.values())
        by_file = {
            n: self._lists_in(one, n, depth, lift_k, for_gate=for_gate) for n, one in recs.items()
        }
        self.loaded.inputs.check(("user", "item"))
        return named_apart(by_file)

    def read_now(self, source: Any, role: str) -> Any:
        """A primitive or reference table as `ReadEarly`. A name or a model stays as it is."""
        if source is None or isinstance(source, Model) or is_name(source):
            return source
        sizes = (self.k, 0) if role == PRIMITIVE else (reference_depth(self.table_k), self.table_k)
        name = source if isinstance(source, str) else None
        label = str(source) if is_path(source) else "the given lists"
        try:
            return ReadEarly(self.read(source, role, *sizes), name, label)
        except InputError as error:
            if name is None:
                raise
            return ReadEarly(error, name, label)

    def _noted(self, source: ReadEarly, role: str) -> Lists:
        if isinstance(lists := source.lists, InputError):
            raise lists
        self.notes += [note.prefixed(source=role) for note in lists.notes]
        return lists

    def primitive(
        self,
        primitive: Any,
        given: Mapping[str, Lists],
        metrics: Mapping[str, Metric],
        shared_scale: bool,
    ) -> tuple[Lists | Literal["category"] | None, str]:
        """The lists and their description. A model is fitted only if a metric reads it."""
        if name := name_among(primitive, given):
            return given[name].top(self.k), f"the given lists of {name}"
        if isinstance(primitive, Model):
            return self.read(primitive, PRIMITIVE, self.k), name_of(primitive)
        if isinstance(primitive, ReadEarly):
            return self._noted(primitive, PRIMITIVE), primitive.label
        if (name := (primitive or "popularity").lower()) == SAME_CATEGORY:
            return SAME_CATEGORY, name
        if name not in BUILT_IN:
            valid = {*given, *BUILT_IN, SAME_CATEGORY}
            raise unknown_name("primitive model or file", primitive, valid)
        if not any(metric.needs_primitive for metric in metrics.values()):
            return None, name
        if shared_scale:
            raise InputError(f"{name}'s scores are on a scale of their own; give primitive lists")
        return self.built_in(name), name

    def reference(self, reference: Any, given: Mapping[str, Lists]) -> Reference:
        split, k = self.loaded.split, self.table_k
        if isinstance(reference, Model):
            lists = reference.lists_for(split.without_repeats(), reference_depth(k))
            return reference_from(type(reference).__name__, lists, split, k, reference.settings())
        reference = name_among(reference, given) or reference
        if isinstance(reference, str) and reference in given:
            found = reference_from(own_name(reference), given[reference], split, k)
            if reference.lower() not in BUILT_IN or is_deep_enough(split, found, k):
                return require_depth(split, found, k)
        elif isinstance(reference, ReadEarly):
            lists = self._noted(reference, REFERENCE)
            return require_depth(split, reference_from("the given lists", lists, split, k), k)
        if reference is not None and reference.lower() not in BUILT_IN:
            raise unknown_name("reference model or file", reference, {*given, *BUILT_IN})
        found = fit_reference(split, k, self.seed, reference and reference.lower())
        if len(found.rows) == len(split.users) and not split.allows_repeats:
            self._fitted[found.name] = replace(found.lists, deep=found.lists), found.settings
        return found
