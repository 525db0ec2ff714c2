"""Whether the files that were read are the publisher's."""

from collections.abc import Mapping

from spade_eval.runtime.messages import Message

Counts = Mapping[str, int | None]


def _known(official: Counts | None) -> dict[str, int]:
    return {what: count for what, count in (official or {}).items() if count is not None}


def is_official(raw: Counts, official: Counts | None, verified: bool = False) -> bool:
    """Whether `raw` has every count that is known of the official files.

    `verified` says that the files have the official checksums, which outweighs any count.
    """
    known = _known(official)
    return verified or (bool(known) and all(raw.get(what) == n for what, n in known.items()))


def compare_with_official(
    sizes: Mapping[str, Counts], official: Counts | None, verified: bool = False
) -> list[Message]:
    """A note for the user if the counts of the step `raw` differ from the official ones."""
    raw, known = sizes.get("raw", {}), _known(official)
    if not known or is_official(raw, known, verified):
        return []
    found, wanted = (
        ", ".join(f"{counts.get(what, 0):,} {what}" for what in known) for counts in (raw, known)
    )
    text = (
        f"the files differ from the official ones ({found}; expected {wanted}), "
        "so there is no verdict against the paper"
    )
    return [Message("unofficial-files", text, found=dict(raw), expected=known)]
