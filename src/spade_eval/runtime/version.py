"""Our version, which a job in a conda environment cannot ask the installed packages for."""

VERSION = "0.3.0"
