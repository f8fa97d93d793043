# ./fhecast run --preset paper -- --profile slurm
# Each measurement asks for a whole node, and for the memory and time that are forecast for it.
executor: slurm
jobs: 50
keep-going: true
# The second try asks for twice the memory and time.
retries: 1
latency-wait: 60
# squeue needs no accounting database.
slurm-status-command: squeue
slurm-jobname-prefix: fhecast
