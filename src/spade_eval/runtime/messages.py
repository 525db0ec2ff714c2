"""Warnings, findings and notes: sentences for people, with a code and values for programs."""

import json
from typing import Any, Self


class Message(str):
    """A sentence, made where its facts are found. docs/messages.md lists the codes.

    >>> note = Message("short-lists", "3 lists shorter than 10", lists=3, k=10)
    >>> note.prefixed(algorithm="mine"), note.code, note.values
    ('mine: 3 lists shorter than 10', 'short-lists', {'lists': 3, 'k': 10})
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

    def prefixed(self, **subject: str) -> "Message":
        """With what it is about before the sentence, and among the values."""
        return self.reworded(": ".join([*subject.values(), self]), **subject)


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
