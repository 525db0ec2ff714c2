"""Support for the Snakefile and its scripts. None of it imports Snakemake."""
