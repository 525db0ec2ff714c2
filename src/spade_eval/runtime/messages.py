"""Warnings, findings and notes: sentences for people, with a code and values for programs."""

import json
from collections.abc import Iterable
from typing import Any, Self

from spade_eval.runtime.errors import counted

# These only describe the input, or a step that is the same in every run.
ROUTINE_NOTES = (
    *("columns-read", "format-read", "parts-joined", "preamble-skipped", "blank-rows-skipped"),
    *("labels-read", "embedding-read", "repeated-pairs", "single-item-users", "tied-latest-items"),
    *("history-without-test", "list-without-test", "array-rows-ignored", "empty-history"),
    *("test-items-not-in-train", "exclude-pairs", "exclude-items", "catalogue-items-added"),
    *("short-lists", "no-features", "no-positive-score", "tuned-settings", "reference-retuned"),
    *("reference-lists-filled", "curve-lists-filled", "lift-on-sample", "users-in-no-group"),
)


class Message(str):
    """A sentence, made where its facts are found. docs/messages.md lists the codes.

    >>> note = Message("short-lists", "{} shorter than 10", k=10).counting(3, "list")
    >>> note.prefixed(algorithm="mine"), note.code, note.values
    ('mine: 3 lists shorter than 10', 'short-lists', {'k': 10, 'lists': 3})
    """

    code: str
    values: dict[str, Any]
    """As JSON holds them, so that storing changes nothing: plain numbers, and None for NaN."""

    def __new__(cls, code: str, text: str, /, **values: Any) -> Self:
        message = super().__new__(cls, text)
        message.code = code
        plain = json.dumps(values, default=lambda array: array.tolist())
        message.values = json.loads(plain, parse_constant=lambda _: None)
        return message

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)

    def reworded(self, text: str, **more: Any) -> "Message":
        return Message(self.code, text, **self.values | more)

    def counting(self, number: int, noun: str) -> "Message":
        """With the count in place of {}, and as a value: that of `test user` is named `users`."""
        text = self.replace("{}", counted(number, noun), 1)
        return self.reworded(text, **{f"{noun.split()[-1]}s": number})

    def prefixed(self, **subject: str) -> "Message":
        """With what it is about before the sentence, and among the values."""
        return self.reworded(": ".join([*subject.values(), self]), **subject)


def notable(notes: Iterable[str]) -> list[str]:
    """Those that a terminal shows unasked: rows were dropped, or something was decided."""
    return [note for note in notes if getattr(note, "code", "") not in ROUTINE_NOTES]


def as_records(**by_kind: Iterable[Message]) -> list[dict[str, Any]]:
    """Messages in the form that programs get."""
    return [
        {"kind": kind, "code": one.code, "text": str(one), "values": one.values}
        for kind, own in by_kind.items()
        for one in own
    ]


def tag_messages(content: Any) -> Any:
    """`content` for `json.dumps`, which would keep only the sentence of each message in it."""
    if isinstance(content, Message):
        return {"@message": content.code, "text": str(content), "values": content.values}
    if isinstance(content, dict):
        return {key: tag_messages(value) for key, value in content.items()}
    return list(map(tag_messages, content)) if isinstance(content, list | tuple) else content


def restore_message(entry: dict[str, Any]) -> Any:
    """The `object_hook` that undoes `tag_messages`."""
    is_message = "@message" in entry
    return Message(entry["@message"], entry["text"], **entry["values"]) if is_message else entry
