"""The one error that users are meant to read, and helpers to word it."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Something the user can put right. Commands print it without a traceback."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> InputError:
    choices = sorted(valid)
    if not choices:
        return InputError(f"unknown {kind} {name!r}; none is allowed here")
    nearest = get_close_matches(name.lower(), choices, n=1, cutoff=0)[0]
    return InputError(
        f"unknown {kind} {name!r}; did you mean {nearest!r}? Valid: {', '.join(choices)}"
    )


def examples(values: Iterable[object], limit: int = 4) -> str:
    return ", ".join(repr(value)[:80] for value in islice(values, limit))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
