"""What tuning chose."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

Records = Sequence[Mapping[str, Any]]
"""One model's tuning in each seed: the `chosen` model, and all that were `tried`."""


def choices(records: Records) -> str:
    """What was chosen in how many seeds, naming only what the grid varies."""
    tried = [entry["model"]["hyperparameters"] for entry in records[0]["tried"]]
    varied = [key for key in tried[0] if len({one[key] for one in tried}) > 1]
    chosen = (record["chosen"]["hyperparameters"] for record in records)
    counts = Counter(", ".join(f"{key}={one[key]}" for key in varied) for one in chosen)
    return "; ".join(
        f"{choice} ({count} of {len(records)})" for choice, count in counts.most_common()
    )
