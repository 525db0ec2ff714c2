"""What every part runs on: errors, limits, threads, kernels and plug-ins."""
