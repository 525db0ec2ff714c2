"""Optional studies of the metric. Each folder has `measure` and its report `section`."""
