# The SPADE experiment, from download to report. docs/workflow.md explains the rules.


include: "workflow/rules/stages.smk"


rule all:
    default_target: True
    input:
        DEFAULT_OUTPUTS,
