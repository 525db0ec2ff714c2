"""The config's closed schema. config/config.yaml holds the defaults and explains each key."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields
from datetime import date
from itertools import pairwise
from math import isfinite
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pandas.api.types import is_list_like
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    WithJsonSchema,
    create_model,
    field_validator,
    model_validator,
)

from spade_eval.api.options import GateOptions, MethodOptions, RerankOptions, ScoreOptions
from spade_eval.core.settings import NULL, Settings, declared
from spade_eval.datasets.formats.generated import Generator
from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.datasets.windows import HORIZON, Moment, name_of, seconds_at
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.files import FileSettings
from spade_eval.metrics.options import SpadeOptions
from spade_eval.runtime.errors import InputError, unknown_name

T = TypeVar("T")
Study = Literal["sensitivity", "audit", "tradeoff", "tuning"]
STUDIES: tuple[str, ...] = get_args(Study)
SPLITTING_KEYS = ("core", "split", "train_share", "history_share", "cutoff", "horizon")


def _as_list(value: object) -> object:
    """`seeds=1` and `datasets=a,b` on the command line mean lists."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int | float) else value


Many = Annotated[list[T], BeforeValidator(_as_list)]
Some = Annotated[list[T], Field(min_length=1), BeforeValidator(_as_list)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=60)]
Folder = Annotated[str, Field(pattern=r"^[^{}]+$")]
Share = Annotated[float, Field(gt=0, lt=1)]
Count = Annotated[int, Field(ge=1)]
NotNegative = Annotated[float, Field(ge=0)]
Address = Annotated[str, Field(pattern=r"^https?://[^/@]+/")]
Checksum = Annotated[str, Field(pattern=r"^((sha256|sha1|md5):)?[0-9a-fA-F]+$")]


def refuse_unknown(keys: Iterable[object], valid: Collection[str], kind: str = "key") -> None:
    for key in keys:
        if key not in valid:
            raise unknown_name(kind, str(key), valid)


def _keys_of(cls: Any) -> BeforeValidator:
    def check(value: object) -> object:
        if isinstance(value, Mapping):
            refuse_unknown(value, [field.name for field in fields(cls)])
        return value

    return BeforeValidator(check)


def is_null(value: object) -> bool:
    """Nested --config values arrive as text, `null` included."""
    return value is None or value in NULL


def _checked_as(kind: type[Settings], key: str) -> AfterValidator:
    """The check that Python and the command give this option."""
    check = declared(kind)[key].metadata["check"]
    return AfterValidator(lambda value: check(key, value))


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: object) -> object:
        if not isinstance(given, Mapping):
            return given
        refuse_unknown(given, cls.model_fields)
        return {key: None if is_null(value) else value for key, value in given.items()}


class Remote(Closed):
    url: Address | Annotated[list[Address], Field(min_length=1)] = Field(
        description="Without a user name or password. Several are tried in order."
    )
    checksum: Checksum | None = None
    members: dict[str, Checksum] | None = Field(None, description="Checksums of files inside it.")
    token_env: str | None = Field(None, description="The variable that holds a bearer token.")
    token_host: str | None = Field(None, description="The only host that is sent the token.")

    @property
    def addresses(self) -> list[str]:
        return [self.url] if isinstance(self.url, str) else self.url


class RawCounts(Closed):
    users: Count | None = None
    items: Count | None = None
    interactions: Count | None = None


def _model_of(kind: type[Settings]) -> Any:
    """A base class with the keys that `kind` declares, and with its check of their values."""

    def check(self: BaseModel) -> BaseModel:
        kind(**self.model_dump(include=set(declared(kind)), exclude_none=True))
        return self

    keys: dict[str, Any] = {
        key: (
            own.metadata.get("type", own.type) | None,
            Field({} if own.default is MISSING else None, description=own.metadata["meaning"]),
        )
        for key, own in declared(kind).items()
    }
    checks: dict[str, Any] = {"_check_settings": model_validator(mode="after")(check)}
    return create_model(kind.__name__, __base__=Closed, __validators__=checks, **keys)


class OwnFile(_model_of(FileSettings)):  # type: ignore[misc]
    """A user's file with settings of its own. docs/files.md describes each key."""

    path: str = Field(min_length=1)


def _as_own_file(value: object) -> object:
    return {"path": value} if isinstance(value, str | int) else value


Input = Annotated[OwnFile, BeforeValidator(_as_own_file)]


def _as_moment(value: object) -> Moment:
    text = value.isoformat() if isinstance(value, date) else str(value)
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return number
    with suppress(ValueError):
        seconds_at(text)
        return text
    raise InputError(f"{value!r} is no date; write one such as 2024-01-31")


class CaseStudy(Closed):
    user: str
    item: str
    label: str = Field(description="The genre or tag whose share of the profile is shown.")


class Data(_model_of(Layout)):  # type: ignore[misc]
    """One data set. docs/configuration.md describes each key."""

    title: str | None = None
    format: str | None = None
    files: dict[Name, Remote] = Field({})
    license: str | None = Field(None, description="Terms to accept before a download.")
    raw_counts: RawCounts | None = None
    generator: Annotated[Generator | None, _keys_of(Generator)] = None
    path: Input | None = None
    train: Input | None = None
    history: Input | None = None
    test: Input | None = None
    validation: Input | None = None
    features: Input | None = None
    titles: Input | None = None
    groups: Input | None = None
    exclude: Input | None = None
    catalogue: Input | None = None
    impressions: Literal["shown", "clicked"] = "shown"
    threshold: Annotated[float, _checked_as(ScoreOptions, "threshold")] | None = None
    repeats: bool = False
    drop_seen: bool = False
    core: Count = 5
    max_users: Count | None = None
    split: Literal["users", "time", "leave-last-out"] = "users"
    train_share: Share = 0.8
    history_share: Share = 0.8
    cutoff: Moment | list[Moment] | None = None
    horizon: float | str | None = Field(None, union_mode="left_to_right")
    case_studies: list[CaseStudy] = Field([])

    @model_validator(mode="before")
    @classmethod
    def _refuse_settings_of_one_file(cls, given: object) -> object:
        for key in given if isinstance(given, Mapping) else ():
            if key in declared(FileSettings) and key not in cls.model_fields:
                raise InputError(
                    f"`{key}` is a setting of one file, as in `path: {{path: log.txt, {key}: ...}}`"
                )
        return given

    @field_validator("cutoff", mode="before")
    @classmethod
    def _in_order(cls, value: Any) -> object:
        """One cutoff, or several from the earliest on."""
        if value is None:
            return None
        given: Any = _as_list(value) if isinstance(value, str) else value
        cutoffs = list(map(_as_moment, given if is_list_like(given) else [given]))
        if len(set(map(type, cutoffs))) != 1:
            raise InputError("give one or more dates, or else only numbers")
        cutoffs.sort(key=lambda one: seconds_at(one) if isinstance(one, str) else one)
        for name, following in pairwise(map(name_of, cutoffs)):
            if name == following:
                raise InputError(f"{name} is given twice")
        return cutoffs if cutoffs[1:] else cutoffs[0]

    @field_validator("horizon")
    @classmethod
    def _require_length(cls, value: float | str | None) -> float | str | None:
        if not (HORIZON.fullmatch(value) if isinstance(value, str) else value is None or value > 0):
            raise InputError(f"{value!r} is no length of time; write one as 12h, 7d, 2w or 1mo")
        return value

    @property
    def cutoffs(self) -> dict[str, Moment]:
        """By their names in paths."""
        given = self.cutoff if isinstance(self.cutoff, list) else [self.cutoff]
        return {name_of(one): one for one in given if one is not None}

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        implied = {"path": "log", "train": "split", "generator": "generated"}
        kinds = {kind for key, kind in implied.items() if getattr(self, key)}
        if len(kinds | {self.format} - {None}) != 1 or (
            self.format in implied.values() and not kinds
        ):
            raise InputError(
                "give exactly one of `path`, `train` with `test`, `generator` or `format`"
            )
        self.format = self.format or kinds.pop()
        refuse_unknown([self.format], FORMATS, "format")
        self.columns: dict[str, Any] = dict(self.columns or {})
        ScoreOptions(repeats=self.repeats, drop_seen=self.drop_seen)
        if self.format == "split" and not self.test:
            raise InputError("`train` needs `test`")
        for key in ("path", "features", "titles"):
            for word in ("seed", "cutoff"):
                if (file := getattr(self, key)) and f"{{{word}}}" in file.path:
                    raise InputError(f"`{key}` serves all {word}s, so it cannot hold {{{word}}}")
        for key, reason in self._unused().items():
            if key in self.model_fields_set and getattr(self, key) is not None:
                raise InputError(f"`{key}` would have no effect: {reason}")
        return self

    def _unused(self) -> dict[str, str]:
        if self.format == "split":
            return dict.fromkeys(
                (*SPLITTING_KEYS, "case_studies", "impressions"),
                "a ready-made split is used as it is",
            )
        unused = dict.fromkeys(("history", "test", "validation"), "it needs `train`")
        unused["drop_seen"] = "our own splits test on new items only, unless `repeats` is set"
        if self.split == "leave-last-out":
            unused |= dict.fromkeys(
                ("train_share", "history_share"), "each user's last item is held out"
            )
        if self.split == "time":
            unused["history_share"] = "the split is by time"
            if self.cutoff is not None:
                unused["train_share"] = "`cutoff` decides"
        else:
            unused |= dict.fromkeys(("cutoff", "horizon", "repeats"), "it needs `split: time`")
        if self.format != "mind":
            unused["impressions"] = "only MIND has them"
        if self.format != "log":
            unused |= dict.fromkeys(("features", "titles"), "this format brings its own")
            unused["positive"] = "this format has no column of events"
        return unused


class Sensitivity(Closed):
    alphas: Many[NotNegative]
    weights: Many[Annotated[float, Field(ge=0, le=1)]]
    sample_shares: Many[Share]
    primitives: Many[Name]


class Audit(Closed):
    thresholds: Some[Annotated[float, Field(gt=0)]]


class Tradeoff(Closed):
    model: Name
    strengths: Some[NotNegative]
    max_ndcg_loss: Annotated[float | str, _checked_as(RerankOptions, "max_ndcg_loss")]


class Tuning(Closed):
    metric: str
    grids: dict[Name, dict[str, Some[Any]] | None]


class Config(Closed):
    datasets: Annotated[Some[Name], WithJsonSchema({"type": ["array", "null"]})] = Field(
        description="Names under `data`; null for your own data or, without any, the paper's."
    )
    algorithms: Some[Name] = Field(
        description="Built-in models, and names under `models` or `lists`."
    )
    seeds: Some[Annotated[int, Field(ge=0)]] = Field(description="One split for each.")
    max_k: Annotated[int, _checked_as(ScoreOptions, "k")] = Field(
        description="The length of the lists."
    )
    table_k: Annotated[int, _checked_as(ScoreOptions, "table_k")] = Field(
        description="The cutoff of the tables, if `max_k` allows it."
    )
    metrics: Annotated[Some[str], _checked_as(ScoreOptions, "metrics")] | None = Field(
        description="Names, `all` or `module:name`; null for all."
    )
    primitive: Name = Field(description="What counts as expected: an algorithm, or `category`.")
    reference: Name | None = Field(description="The algorithm that draws the lift's curve.")
    lift: bool = Field(description="False fits no reference, and gives no lift.")
    checks: bool = Field(description="False looks for no signs of a broken experiment.")
    shared_scale: bool = Field(description="Whether scores share a scale with the primitive's.")
    gate: Name | None = Field(description="The algorithm with which your own are compared.")
    gate_on: Annotated[Some[str], _checked_as(GateOptions, "gate_on")] = Field(
        description="The gate's metrics; `lift` is one."
    )
    tolerance: Annotated[dict[str, float | str], _checked_as(GateOptions, "tolerance")] = Field(
        description="The loss that the gate allows, as a share by metric."
    )
    methods: dict[Name, Some[Name]] = Field(
        description="The algorithms that are one method at several settings, by its name."
    )
    rerank_baselines: Name | None = Field(
        description="The algorithm that MMR, SOG and a popularity penalty re-rank."
    )
    names: dict[Name, str] = Field(description="Display names, by algorithm.")
    spade: Annotated[SpadeOptions, _keys_of(SpadeOptions)]
    data_dir: Folder = Field(description="Files placed by hand; only ever read.")
    cache_dir: Folder = Field(description="Downloads.")
    results_dir: Folder
    accept_licenses: Many[Name] = Field(description="Data sets whose licence you accept.")
    max_threads: Count = Field(description="The most threads that one job asks for.")
    shards: Count = Field(description="Over how many jobs one split's test users are spread.")
    data: dict[Name, Data]
    models: dict[Name, dict[str, Any] | None] = Field(
        description="Hyperparameters, `model`, `rerank` and `conda`."
    )
    lists: dict[Name, Input] = Field(description="Files of outside lists.")
    studies: Many[Study]
    sensitivity: Sensitivity
    audit: Audit
    tradeoff: Tradeoff
    tuning: Tuning
    _folders: list[str] = PrivateAttr(["."])

    @property
    def folders(self) -> list[str]:
        """Where plug-ins are looked for: beside the config files, then in the current folder."""
        return self._folders

    @property
    def has_lift(self) -> bool:
        return ScoreOptions(k=self.max_k, table_k=self.table_k, lift=self.lift).has_lift

    @property
    def method_options(self) -> MethodOptions:
        return MethodOptions(self.methods, self.rerank_baselines)

    @property
    def gate_options(self) -> GateOptions:
        return GateOptions.of(gate=self.gate, gate_on=self.gate_on, tolerance=self.tolerance)


def json_schema() -> dict[str, Any]:
    """For editors. A user's file is merged into the defaults, so it may leave out any key."""
    schema = Config.model_json_schema()
    for part in (schema, *schema["$defs"].values()):
        if part["title"] not in ("CaseStudy", "OwnFile"):
            part.pop("required", None)
    schema["$defs"]["OwnFile"]["type"] = ["string", "object"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
