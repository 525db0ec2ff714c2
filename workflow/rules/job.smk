# The rule that all jobs derive from.


wildcard_constraints:
    dataset=f"(?:{one_of(CONFIG.data)})(?:{SAMPLE}[0-9.e-]+)?",
    seed=r"\d+",
    depth=r"\d+",
    shard=r"\d+",
    algorithm=r"[^/]+",
    model=one_of(algorithms.grids(CONFIG)),
    file=r"[^/]+",


# `clock` and the params say when a job must run again.
rule job:
    log:
        LOGS / "job.log",
    conda:
        "../../envs/compute.yaml"
    params:
        code="the script to run, and a digest of its code",
    run:
        for command in run_job(input, output, params, wildcards, threads, log):
            shell("{command}")
