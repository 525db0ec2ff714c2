"""The types that every other part works on, and their plain Parquet storage."""
