# The stages, in the order in which data flows through them. Start reading at data.smk:
# common.smk holds what the rules share, and records.smk what is added to all of them.

from snakemake.utils import min_version

min_version("9.0")


include: "common.smk"
include: "data.smk"
include: "models.smk"
include: "scores.smk"
include: "paper.smk"
include: "studies.smk"
include: "report.smk"
include: "records.smk"
