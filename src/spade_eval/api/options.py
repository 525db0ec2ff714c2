"""Each option of scoring, declared and checked once for Python, the command and the config."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

from spade_eval.analysis.summary import LIFTS
from spade_eval.core.settings import Settings, flag, setting
from spade_eval.metrics.options import SpadeOptions
from spade_eval.models.registry import BUILT_IN, RERANKED
from spade_eval.runtime.errors import InputError, examples, unknown_name
from spade_eval.runtime.limits import MAX_K, MAX_LIFT_K

if TYPE_CHECKING:
    from spade_eval.metrics.base import Metric

MAX_THREADS, MAX_SEED = 4_096, 2**32 - 1
GATED = ("spade", "ndcg")


def wrong(key: str, wanted: str, value: object) -> InputError:
    """The error for an option that is not what it must be."""
    return InputError(f"{key} must be {wanted}, not {examples([value])}")


def finite(key: str, value: Any) -> float:
    """A number of any numeric type. True and False are none."""
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(float(value)) < math.inf:
        raise wrong(key, "a number", value)
    return float(value)


def whole(key: str, value: Any, highest: int = MAX_K, lowest: int = 1) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not lowest <= value <= highest or value % 1:
        wanted = f"a whole number from {lowest} to {highest:,}"
        raise wrong("K" if key == "k" else key, wanted, value)
    return int(value)


def share(key: str, value: Any) -> float:
    """From 0 to below 1, as a number or as text such as 5%."""
    if isinstance(value, str):
        try:
            value = float(value[:-1]) / 100 if value.endswith("%") else float(value)
        except ValueError:
            raise wrong(key, "a share below 1, as in 0.05 or 5%", value) from None
    if not 0 <= finite(key, value) < 1:
        raise wrong(key, "a share below 1, as in 0.05 or 5%", value)
    return float(value)


def _entries(key: str, value: Any, kind: type = str, wanted: str = "") -> list[Any]:
    """Names or objects of a kind, from a collection or from text with commas."""
    given = value.split(",") if isinstance(value, str) else value
    entries = list(given) if isinstance(given, Iterable) else [given]
    if not entries or not all(isinstance(one, str | kind) for one in entries):
        raise wrong(key, f"a list of one or more names{wanted}", value)
    return [one.strip() if isinstance(one, str) else one for one in entries]


def _metrics(key: str, value: Any) -> list[Any]:
    # Imported only now, which keeps --help quick.
    from spade_eval.metrics.base import Metric

    entries = _entries(key, value, Metric, ", or functions marked with @metric")
    return ["spade" if one in LIFTS else one for one in entries]  # the lifts come with it


def _models(key: str, value: Any) -> list[Any]:
    from spade_eval.models.base import Model

    if isinstance(value, list | tuple) and not value:
        return []
    models = _entries(key, value, Model, ", or model objects")
    models = [one.lower() if isinstance(one, str) else one for one in models]
    if unknown := {one for one in models if isinstance(one, str)} - set(BUILT_IN):
        raise unknown_name("model", min(unknown), BUILT_IN)
    return models


def _gated(key: str, value: Any) -> list[str]:
    names = (name.lower() for name in _entries(key, value))
    return list(dict.fromkeys("spade_lift" if name == "lift" else name for name in names))


def _tolerances(key: str, value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping):
        raise wrong(key, "a dict", value)
    return {_gated(key, [m])[0]: share(f"the tolerance of {m}", own) for m, own in value.items()}


def _name(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise wrong(key, "the name of the lists to compare with", value)
    return value


def _methods(key: str, value: Any) -> dict[str, list[str]]:
    if not isinstance(value, Mapping) or not all(isinstance(n, str) and n for n in value):
        raise wrong(key, "a dict such as {'sog': ['sog_1', 'sog_2']}", value)
    return {n: list(dict.fromkeys(_entries(f"the method {n}", own))) for n, own in value.items()}


def _spade(key: str, value: Any) -> SpadeOptions:
    if isinstance(value, SpadeOptions):
        return value
    if not isinstance(value, Mapping):
        raise wrong(key, "a dict", value)
    defaults = asdict(SpadeOptions())
    for name, one in value.items():
        if name not in defaults:
            raise unknown_name(f"key of {key}", str(name), defaults)
        if not isinstance(defaults[name], str):
            finite(name, one)
        elif not isinstance(one, str):
            raise wrong(name, "text", one)
    return SpadeOptions(**value)


@dataclass(frozen=True)
class SplitReading(Settings):
    threshold: float | None = setting(
        "the lowest rating that counts, if the data have ratings (default: any above 0)",
        finite,
        metavar="RATING",
    )
    repeats: bool = setting(
        "users can take an item again: such test pairs count, and lists keep history items",
        flag,
        False,
    )
    drop_seen: bool = setting(
        "drop and count test pairs that the user already had, and score new items alone",
        flag,
        False,
    )
    threads: int | None = setting(
        "default: all cores", partial(whole, highest=MAX_THREADS), None, "N"
    )
    spade: SpadeOptions = setting("", _spade, SpadeOptions())

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.repeats and self.drop_seen:
            raise InputError(
                "`repeats` keeps the test pairs that the user already had, and `drop_seen` drops "
                "them; choose one"
            )


@dataclass(frozen=True)
class ScoreOptions(SplitReading):
    k: int = setting("the longest cutoff (default: 30)", whole, 30, "K")
    table_k: int | None = setting("the cutoff of the tables (default: 10)", whole, None, "K")
    metrics: Sequence[Any] = setting(
        "names, `all`, or module:name for your own (default: all)", _metrics, ("all",), "A,B"
    )
    shared_scale: bool = setting("scores share a scale with the primitive's", flag, False)
    lift: bool = setting("fit no reference, and give no lift", flag, True)
    seed: int = setting(
        "of the built-in models' random draws and of their validation split (default: 0)",
        partial(whole, highest=MAX_SEED, lowest=0),
        0,
        "N",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("the table's K", self.cutoff, self.k)

    @property
    def cutoff(self) -> int:
        """The table's K."""
        return self.table_k or min(10, self.k)

    @property
    def has_lift(self) -> bool:
        return self.lift and self.cutoff <= MAX_LIFT_K


@dataclass(frozen=True)
class GateOptions(Settings):
    baselines: Sequence[Any] = setting(
        "built-in models to add as rows, as in ease_tuned,popularity", _models, (), "A,B"
    )
    checks: bool = setting("look for no broken experiment", flag, True)
    gate: str | None = setting(
        "compare all other lists with these. The exit status is 3 if one fails, and 4 if the "
        "data do not settle it",
        _name,
        metavar="NAME",
    )
    gate_on: Sequence[str] = setting(
        "the gate's metrics; lift is one (default: spade,ndcg)", _gated, GATED, "A,B"
    )
    tolerance: Mapping[str, float] | None = setting("", _tolerances)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gate is None and (self.tolerance or tuple(self.gate_on) != GATED):
            raise InputError(
                "a tolerance or a gate's metric needs the name of the lists to compare with, as "
                "--gate NAME or as `gate`"
            )
        # NDCG's tolerance also bounds the share of users who are left without a list.
        if unused := set(self.tolerance or ()) - {*self.gate_on, "ndcg"}:
            raise unknown_name("metric of the gate", min(unused), self.gate_on)

    @property
    def gated(self) -> list[str]:
        """The metrics that must be scored for the gate. The lift comes with SPADE."""
        return ["spade" if n == "spade_lift" else n for n in self.gate_on] if self.gate else []

    def candidates(self, own: Sequence[str], built_in: Sequence[str]) -> list[str]:
        """The lists that get a verdict. Nobody is about to release a built-in baseline."""
        if self.gate not in (*own, *built_in):
            raise unknown_name("lists for the gate", str(self.gate), [*own, *built_in])
        if not (candidates := [name for name in own if name != self.gate]):
            raise InputError(
                f"the gate needs other lists to compare with {self.gate!r}; built-in models under "
                "their own names get no verdict"
            )
        return candidates

    def with_gated(self, metrics: Mapping[str, "Metric"]) -> dict[str, "Metric"]:
        """These metrics and the gate's."""
        from spade_eval.metrics.registry import select_metrics

        chosen = select_metrics([*metrics.values(), *(n for n in self.gated if n not in metrics)])
        for name in self.gated:
            if not chosen[name].higher_is_better:
                raise InputError(f"the gate needs metrics of which more is better, unlike {name}")
        return chosen


@dataclass(frozen=True)
class MethodOptions(Settings):
    methods: Mapping[str, Sequence[str]] | None = setting("", _methods)
    rerank_baselines: str | None = setting(
        "re-rank these lists or this baseline by MMR, SOG and a popularity penalty, and compare "
        "the three as methods",
        _name,
        metavar="NAME",
    )

    @property
    def reranked(self) -> list[str]:
        """The names of the lists that the published re-rankers add."""
        return [name for own in RERANKED.values() for name in own if self.rerank_baselines]

    def among(self, algorithms: Sequence[str]) -> dict[str, list[str]]:
        """Every method with its lists. A published re-ranker starts from those that it re-ranks."""
        methods = {name: list(own) for name, own in (self.methods or {}).items()}
        for name in (name for own in methods.values() for name in own if name not in algorithms):
            raise unknown_name("lists of a method", name, algorithms)
        if taken := set(methods) & set(algorithms):
            raise InputError(f"{min(taken)!r} names both a method and lists; rename one of them")
        if (base := self.rerank_baselines) is None:
            return methods
        if base not in algorithms:
            raise unknown_name("lists to re-rank", base, algorithms)
        if taken := {*RERANKED, *self.reranked} & {*methods, *algorithms}:
            raise InputError(f"rerank_baselines needs the name {min(taken)!r}; rename yours")
        return methods | {name: [base, *own] for name, own in RERANKED.items()}


def require_lift(has_lift: bool, reference: object = None, gate_on: Sequence[str] = ()) -> None:
    """Refuse the options that mean nothing without the lift."""
    if not has_lift and (reference is not None or "spade_lift" in gate_on):
        raise InputError(
            f"{'the gate needs' if reference is None else 'a reference serves'} the lift, which "
            f"must be on, with spade among the metrics and a table's K of at most {MAX_LIFT_K}"
        )


def refuse_lift_with_repeats(has_repeats: bool, gate_on: Sequence[str]) -> None:
    if has_repeats and "spade_lift" in gate_on:
        raise InputError(
            "with repeats, the lift is of a list's new items alone, wherever they rank, and so "
            "says nothing of the list that is served. Gate on spade or recall_new in its place"
        )


@dataclass(frozen=True)
class ListOptions(SplitReading):
    k: int = setting("the length of each list (default: 10)", whole, 10, "K")


@dataclass(frozen=True)
class RerankOptions(ListOptions):
    max_ndcg_loss: float = setting("what re-ranking may cost (default: 2%)", share, 0.02, "SHARE")


def require_tables(**needed: object) -> None:
    """Refuse a missing table. The reader checks what is given."""
    for name, source in needed.items():
        if source is None:
            raise wrong(name, "a data frame or a path", source)


def require_named(recs: object) -> None:
    if not isinstance(recs, Mapping) or not recs or not all(isinstance(n, str) and n for n in recs):
        raise InputError("recs must map at least one name to its lists, as in {'mine': frame}")
