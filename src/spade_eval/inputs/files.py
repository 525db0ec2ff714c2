"""What a user hands over: a path or an object in memory."""

from typing import Any, TypeAlias

Given: TypeAlias = Any
"""A path, a pandas or Polars data frame, or an Arrow table."""
