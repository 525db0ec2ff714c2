"""Reading warnings, findings and notes as a pipeline does: by their codes and values."""

from spade_eval.runtime.messages import as_records


def _records(source):
    return source.messages if hasattr(source, "messages") else as_records(any=source)


def said(source, code):
    """The values of each message with this code, in a result or in a list of messages."""
    return [one["values"] for one in _records(source) if one["code"] == code]


def codes(result, kind):
    return [one["code"] for one in result.messages if one["kind"] == kind]


def list_warnings(result):
    """The code and the algorithm of each warning about lists, which leaves out that on SPADE."""
    return [
        (one["code"], one["values"]["algorithm"])
        for one in result.messages
        if one["kind"] == "warning" and one["code"] != "spade-not-above-baselines"
    ]
