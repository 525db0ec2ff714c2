"""How a setting is declared and checked.

Layout, FileSettings and the classes of api/options.py are the only declarations. The command's
flags and the config's keys are made from their fields. They are plain dataclasses, so that no job
and no --help loads pydantic.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from numbers import Real
from typing import Any, Self, TypeAlias

from spade_eval.runtime.errors import InputError, unknown_name

Check: TypeAlias = Callable[[str, Any], Any]
"""From a setting's key and its value as given, to the value in the one form that readers use."""
Value: TypeAlias = str | bool | int | float
OneOrSeveral: TypeAlias = Value | list[Value] | tuple[Value, ...]
ABSENT = "none"
"""In place of a column's name: no column plays this role."""
TRUTH = dict.fromkeys(("true", "yes", "y", "t", "on", "1"), True)
TRUTH |= dict.fromkeys(("false", "no", "n", "f", "off", "0"), False)
"""What a flag can be called where it arrives as text. A config's own keys take the same words."""
NULL = ("null", "None", "~")


def text(key: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"`{key}` must be text, not {value!r}")
    return str(value)


def flag(key: str, value: Any) -> bool:
    if not isinstance(value, Hashable) or value not in (True, False):
        raise InputError(f"`{key}` must be true or false, not {value!r}")
    return bool(value)


def values(key: str, value: Any) -> tuple[str, ...]:
    """One value, a list of them, or text with commas between them."""
    given = value.split(",") if isinstance(value, str) else value
    given = list(given) if isinstance(given, list | tuple | set) else [given]
    if not given or not all(isinstance(own, str | Real) for own in given):
        raise InputError(f"`{key}` must be a value or a list of values, not {value!r}")
    return tuple(str(own).strip() for own in given)


def one_of(meanings: Mapping[str, str]) -> Check:
    """`meanings` maps each name that is accepted to the one that it stands for."""

    def check(key: str, value: Any) -> str:
        if (name := str(value).lower()) not in meanings:
            raise unknown_name(key, name, set(meanings.values()))
        return meanings[name]

    return check


def setting(meaning: str, check: Check = text, default: Any = None, metavar: str = "") -> Any:
    """A field whose `meaning` is its help. `metavar` stands for its value after a flag."""
    about = {"meaning": meaning, "check": check, "metavar": metavar}
    return field(
        default=default, metadata=about | ({"type": OneOrSeveral} if check is values else {})
    )


def declared(kind: type["Settings"]) -> dict[str, Field[Any]]:
    return {own.name: own for own in fields(kind) if "check" in own.metadata}


@dataclass(frozen=True, eq=False)
class Settings:
    def __post_init__(self) -> None:
        for key, own in declared(type(self)).items():
            if (value := getattr(self, key)) is not None:
                object.__setattr__(self, key, own.metadata["check"](key, value))
            elif own.default is not MISSING:
                object.__setattr__(self, key, own.default)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From what a user gave, in any form that the checks accept."""
        return cls(**given)
