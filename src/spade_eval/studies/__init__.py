"""Optional studies of the metric. Each has a module that measures and one in `report/studies`."""
