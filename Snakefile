# The SPADE experiment, from download to report. docs/workflow.md explains the rules.

from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config/sources.yaml"
configfile: f"{workflow.basedir}/config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/scores.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        DEFAULT_OUTPUTS,
