# The stages, in the order in which data flows through them. Start reading at data.smk:
# common.smk and reruns.smk hold what the rules share.

from snakemake.utils import min_version

min_version("9.0")


include: "common.smk"
include: "reruns.smk"
include: "data.smk"
include: "models.smk"
include: "scores.smk"
include: "paper.smk"
include: "studies.smk"
include: "report.smk"


# A module leaves the handlers to the workflow that uses it.
if IS_MAIN:

    include: "handlers.smk"
