"""Metrics. They see a split and ranked lists, never a model. `registry` lists them."""
