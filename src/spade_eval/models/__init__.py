"""Recommenders. `base.Model` is the interface and `registry.MODELS` the list."""
