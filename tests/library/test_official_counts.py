import pytest

from spade_eval.datasets.official import compare_with_official, is_official

RAW = {"users": 1000, "items": 20, "interactions": 3000}


@pytest.mark.parametrize(
    ("official", "verified", "accepted", "noted"),
    [
        (RAW, False, True, False),
        ({"users": 1000}, False, True, False),
        ({"users": 1000, "items": None}, False, True, False),
        ({"users": 1000, "items": 21}, False, False, True),
        ({"users": 1000, "items": 21}, True, True, False),
        ({"users": None}, False, False, False),
        (None, False, False, False),
    ],
)
def test_only_known_counts_are_compared(official, verified, accepted, noted):
    assert is_official(RAW, official, verified) == accepted
    assert bool(compare_with_official({"raw": RAW}, official, verified)) == noted


def test_the_note_gives_both_counts():
    [note] = compare_with_official({"raw": RAW}, {"users": 94057})
    assert note.values == {"found": RAW, "expected": {"users": 94057}}
