# Add your cluster's slurm_partition and slurm_account under default-resources, if it needs them.
executor: slurm
jobs: 100
retries: 2  # each with twice the memory and three times the time
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
slurm-pass-command-as-script: true  # else a second shell reads each command, and any quotes or $ in its paths

# Short jobs that follow one another share a submission.
groups:
  read: data
  split: data
  select: finish
  fit: finish
  predict: finish
  metrics: results
  tables: results
  figures: results
  report: results
