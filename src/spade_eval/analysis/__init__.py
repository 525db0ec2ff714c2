"""From per-user scores to comparisons, breakdowns and verdicts."""
