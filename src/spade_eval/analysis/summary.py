"""All that tables, figures and the report say about one data set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.example_records import Examples, UserPlane
from spade_eval.metrics.options import SpadeOptions
from spade_eval.runtime.messages import Message

LIFT, MODEL_LIFT = "spade_lift", "model_lift"
LIFTS = MODEL_LIFT, LIFT
OWN_ORDER = "own order"
"""The point of a curve at which nothing is re-ranked."""
AHEAD, ABOVE, ON, BELOW = "ahead on both", "above", "on", "below"
"""Where a model lies against the reference curve."""
NEEDS_CATALOGUE = "needs catalogue"
"""In place of above, for a lead that rests on items unseen in train."""
NEEDS_TIMES = "needs times"
"""In place of above, where the lead may come from time, of which the reference knows nothing."""
PASS, INCONCLUSIVE, FAIL = VERDICTS = "pass", "inconclusive", "fail"
"""The gate's, from the best to the worst."""
_NAMES = {
    name.lower(): name
    for name in ("EASE", "SLIM", "ItemKNN", "UserKNN", "ALS", "Popularity", "Random")
} | {
    "slim_capped": "SLIM (capped)",
    "recent_popularity": "Recent bestsellers",
    "buy_again": "Buy again",
}


def display_name(algorithm: str) -> str:
    """A built-in model's name as papers spell it. Any other name stays as it is.

    >>> [display_name(name) for name in ("ease", "itemknn_tuned", "my_model")]
    ['EASE', 'Tuned ItemKNN', 'my_model']
    """
    for key, name in _NAMES.items():
        for ending, shown in (("", ""), ("_tuned", "Tuned "), (" (built in)", "Built-in ")):
            if algorithm == key + ending:
                return shown + name
    return algorithm


def own_name(name: str) -> str:
    """How to show a user's lists, where a model of ours by that name can stand beside them."""
    ours = ("popularity", "random", "recent_popularity", "ease_tuned", "slim_capped_tuned")
    return f"{name} (yours)" if name.lower() in ours else display_name(name)


@dataclass(frozen=True)
class About:
    """What was scored, and how."""

    name: str
    label: str
    k: int
    """The cutoff of the tables."""
    options: SpadeOptions = field(default_factory=SpadeOptions)
    primitive: str = "popularity"
    shared_scale: bool = False
    inputs: dict[str, str] = field(default_factory=dict)
    """The checksum of each input file."""
    versions: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """Display names by algorithm, where `display_name` will not do."""
    reference: str = ""
    """What drew the reference curve: an algorithm, or a description."""
    reference_settings: str = ""
    is_retuned: bool = False
    """Whether the reference differs from the row of the same name, and so needs another."""
    time_aware: Sequence[str] = ()
    """The further lists that make the reference curve an envelope."""
    no_lift: str = ""
    """Why there is no reference, though the lift was not turned off."""
    hyperparameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By algorithm, for the models that were fitted as configured."""
    tuning: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """By algorithm, each seed's record of what was `chosen` and `tried`."""
    is_one_split: bool = False
    """Whether all seeds have the same train, history and test."""
    n_windows: int = 1
    """Of a backtest. The splits then go window by window, and within each, seed by seed."""
    span: Sequence[float] = ()
    """Of one such window: its start and its end."""
    protocol: dict[str, Any] = field(default_factory=dict)
    """The settings by which the data were filtered and split, under the config's keys."""
    methods: dict[str, list[str]] = field(default_factory=dict)
    """The names of each method's lists."""
    reranked: str = ""
    """The algorithm that the published re-rankers start from."""

    def name_of(self, algorithm: str) -> str:
        """The name to show to a reader."""
        return self.names.get(algorithm) or display_name(algorithm)

    @property
    def has_repeats(self) -> bool:
        return bool(self.protocol.get("repeats"))

    @property
    def reference_name(self) -> str:
        """A user's lists may have the name of the built-in model that is the reference."""
        if self.is_retuned:
            return "EASE tuned on the test users"
        name = self.name_of(self.reference)
        return display_name(self.reference) if name == own_name(self.reference) else name

    @property
    def full_reference(self) -> str:
        settings = self.reference_settings
        name = self.reference_name + f" with {settings}" * bool(settings)
        if self.time_aware:
            name = f"the envelope of {name} and its uses of time ({', '.join(self.time_aware)})"
        return name + ", on new items alone" * self.has_repeats

    @property
    def short_reference(self) -> str:
        """For a sentence."""
        name = self.reference_name + " with simple uses of time" * bool(self.time_aware)
        return name + ", on new items alone" * self.has_repeats


@dataclass(frozen=True)
class Shortfall:
    """The models that are significantly below a baseline in a metric."""

    metric: str
    baseline: str
    models: list[str]


@dataclass(frozen=True)
class Checks:
    """What Popularity and Random reach on the split, and what casts doubt on the results."""

    baselines: pd.DataFrame = field(default_factory=pd.DataFrame)
    suspects: dict[str, Message] = field(default_factory=dict)
    """Why an algorithm's lists look broken. It is never called the best."""
    unseparated: Message | None = None
    """Says so where no accurate model has significantly more SPADE than the baselines."""
    spade_warning: Message | None = None
    """The same with its cause, where the data speak against such a lead."""
    level_with_popularity: list[str] = field(default_factory=list)
    """Models with significantly more NDCG than Popularity, and no significant gap in SPADE."""
    outsold: Message | None = None
    """Says so where the recent bestsellers have as much SPADE as a model."""
    shortfalls: list[Shortfall] = field(default_factory=list)
    cautions: list[Message] = field(default_factory=list)
    """Warnings about lists that may yet be what their author meant."""
    remarks: list[Message] = field(default_factory=list)
    """Findings on lists that are weak or alike, which is no sign of a fault."""
    far_ahead: dict[str, float] = field(default_factory=dict)
    """NDCG over the tuned reference's, where that is high enough to suggest a leak."""


@dataclass(frozen=True)
class Decision:
    """The gate's verdict on one candidate, and what decides it beside its overall changes."""

    verdict: str
    measured: str
    """The verdict before any doubt."""
    doubted: bool = False
    """Whether one of the next three keeps it from passing."""
    warnings: dict[str, list[str]] = field(default_factory=dict)
    """The codes of the checks' warnings about the candidate and the baseline, by name."""
    times_the_reference: float = 0.0
    """Its NDCG over the reference's, if that suggests a leak."""
    as_served: dict[str, str] = field(default_factory=dict)
    """By repair, the other verdict that it gets with that repair undone."""
    accuracy_gain: float = 0.0
    """Its significant gain in NDCG, if it fails on raw SPADE alone."""
    unserved: float = 0.0
    """The share of the baseline's users without a list, if that is above the tolerance."""
    groups: list[str] = field(default_factory=list)
    """Where a loss above the tolerance is shown."""
    unserved_groups: list[str] = field(default_factory=list)
    """Where significantly more users than the tolerance have no list."""
    unjudged: int = 0
    """How many test users count in none of the gated metrics."""


@dataclass(frozen=True)
class Gate:
    baseline: str
    decisions: dict[str, Decision]
    tests: pd.DataFrame
    """A row for each candidate and metric."""
    groups: pd.DataFrame
    """The same for each group, worst first."""
    as_served: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Like `tests`, with a `repair` undone, for the candidates whose verdict depends on it."""

    @property
    def verdict(self) -> str:
        """The worst of the candidates'."""
        return max((one.verdict for one in self.decisions.values()), key=VERDICTS.index)


@dataclass(frozen=True)
class Summary:
    about: About
    comparison: Comparison
    notes: list[Message]
    sizes: pd.DataFrame = field(default_factory=pd.DataFrame)
    breakdown: pd.DataFrame = field(default_factory=pd.DataFrame)
    top_hits: pd.DataFrame = field(default_factory=pd.DataFrame)
    plane: UserPlane | None = None
    """One user's plane in the first seed, as an example."""
    examples: Examples | None = None
    """Users of the first seed, to show side by side."""
    lift: pd.DataFrame = field(default_factory=pd.DataFrame)
    curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    model_lift: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For the algorithms whose lists are deep enough for a curve."""
    model_curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    matched: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each ordered pair of methods, and then of models, at the same accuracy."""
    method_curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Like `model_curves`, with a method as the `algorithm` and its lists as the points."""
    lift_points: pd.DataFrame = field(default_factory=pd.DataFrame)
    """NDCG and SPADE over the users of the lift, for the models and the checks' baselines."""
    checks: Checks = field(default_factory=Checks)
    segments: pd.DataFrame = field(default_factory=pd.DataFrame)
    gate: Gate | None = None
    exposure: pd.DataFrame = field(default_factory=pd.DataFrame)
    """What each of the gate's candidates changes in the lists."""
    item_exposure: pd.DataFrame = field(default_factory=pd.DataFrame)
    unserved: dict[str, float] = field(default_factory=dict)
    """By algorithm, the share of the test users without a list."""
    hyperparameters: pd.DataFrame = field(default_factory=pd.DataFrame)
    data_warnings: list[Message] = field(default_factory=list)
    windows: dict[str, "Summary"] = field(default_factory=dict)
    """Of a backtest, by date."""

    @property
    def name(self) -> str:
        return self.about.name

    @property
    def label(self) -> str:
        return self.about.label

    @property
    def k(self) -> int:
        return self.about.k

    @property
    def settings(self) -> dict[str, str]:
        """What is printed beside the results."""
        about = self.about
        settings = {"SPADE options": str(about.options), "Primitive model": about.primitive}
        if not self.lift.empty:
            settings["Reference of the lift"] = about.full_reference
        return settings | ({"Scores": "taken as they are"} if about.shared_scale else {})

    @property
    def scored(self) -> list[str]:
        """The metrics, and those of the lifts that were measured."""
        lifts = {MODEL_LIFT: self.model_lift, LIFT: self.lift}
        return [*self.comparison.info, *(name for name, own in lifts.items() if not own.empty)]

    @property
    def further_baselines(self) -> list[str]:
        """Those that the checks measured, unless one is a row of the tables too."""
        shown = set(map(self.about.name_of, self.comparison.algorithms))
        measured = dict.fromkeys(self.checks.baselines.get("algorithm", []))
        return [name for name in measured if display_name(name) not in shown]

    @property
    def reference_point(self) -> pd.Series:
        """The NDCG and the SPADE of the reference's lists as they are."""
        return self.curve.set_index("point").loc[OWN_ORDER]

    @property
    def without_curve(self) -> list[str]:
        """The algorithms whose lists are too short for a model lift."""
        deep = list(self.model_lift.get("algorithm", []))
        return [name for name in self.lift.get("algorithm", []) if name not in deep]

    @property
    def meanings(self) -> dict[str, str]:
        """A sentence on each metric."""
        own = {name: info.summary for name, info in self.comparison.info.items() if info.summary}
        if "spade" in own and self.about.options.aggregate == "sum":
            own["spade"] = own["spade"].replace("Mean distance", "Summed distance")
        return own

    @property
    def mean_sizes(self) -> pd.DataFrame:
        """Users, items and interactions after each step, averaged over the seeds."""
        return self.sizes.groupby("step", sort=False)[["users", "items", "interactions"]].mean()

    @property
    def n_seeds(self) -> int:
        return int(self.comparison.seeds.seed.nunique())

    @property
    def over_seeds(self) -> str:
        """What the values are means of."""
        if self.windows:
            seeds = f" with {self.n_seeds} seeds each" * (self.n_seeds > 1)
            return f"mean of {len(self.windows)} windows{seeds}"
        if self.n_seeds > 1 and self.about.is_one_split:
            return f"one split, on which the models ran {self.n_seeds} times"
        return "one split" if self.n_seeds == 1 else f"mean of {self.n_seeds} seeds"

    @property
    def warnings(self) -> list[Message]:
        """What the checks found, each with its likely cause."""
        return [*self.warnings_on_input, *filter(None, [self.checks.spade_warning])]

    @property
    def warnings_on_input(self) -> list[Message]:
        """Those about the data and the lists, and not about how well SPADE suits them."""
        name_of = self.about.name_of
        suspects = [
            warning.reworded(
                f"The results of {name_of(name)} are in doubt. {warning}", algorithm=name
            )
            for name, warning in self.checks.suspects.items()
        ]
        return [*self.data_warnings, *suspects, *self.checks.cautions]

    def winner(self, metric: str) -> str | None:
        """The algorithm that the tests put above all others, unless a check casts doubt on it."""
        if self.checks.unseparated and self.comparison.info[metric].family == "spade":
            return None
        return self.comparison.winner(metric, self.k, self.checks.suspects)


def worst_verdict(summaries: Sequence[Summary]) -> str | None:
    """None without a gate."""
    return max((s.gate.verdict for s in summaries if s.gate), key=VERDICTS.index, default=None)


def exit_status(summaries: Sequence[Summary]) -> int:
    return {None: 0, PASS: 0, FAIL: 3, INCONCLUSIVE: 4}[worst_verdict(summaries)]
