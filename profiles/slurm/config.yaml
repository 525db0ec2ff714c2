# snakemake --profile slurm    (needs: pip install ".[slurm]")
executor: slurm
jobs: 100
local-cores: 2
# A retry asks for more memory and time.
retries: 2
latency-wait: 60
# Most clusters need these two.
# default-resources:
#   slurm_partition: PARTITION
#   slurm_account: ACCOUNT
