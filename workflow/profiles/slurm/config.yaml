# ./run --profile workflow/profiles/slurm; see docs/cluster.md.
# Each rule states its own memory and run time. Downloads and the one job that writes to
# MLflow are local rules, so they run where Snakemake does.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
retries: 1
slurm-init-seconds-before-status-checks: 10
# default-resources:
#   slurm_account: my-lab
#   slurm_partition: short
# With a partition for GPUs, name both in this file, and leave out `slurm_partition`.
# slurm-partition-config: workflow/profiles/slurm/partitions.yaml
