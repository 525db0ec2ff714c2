"""The comparison with the SPADE paper. Nothing that is computed from the data depends on it."""
