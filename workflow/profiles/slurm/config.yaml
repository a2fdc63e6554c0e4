# snakemake --workflow-profile slurm. Downloads, MLflow and the report stay on the submitting host.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
default-resources:
  runtime: 240  # minutes; keep it above the study's time_limit
  # slurm_account: ...
  # slurm_partition: ...
# Fits on small datasets go four to a submission. Every other job is submitted alone.
group-components:
  small: 4

scheduler: greedy
keep-going: true
show-failed-logs: true
nolock: true
rerun-incomplete: true
