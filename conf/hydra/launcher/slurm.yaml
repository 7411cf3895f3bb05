# One Slurm job per run. Add your cluster's settings, as in hydra.launcher.partition=NAME.
defaults:
  - submitit_slurm

name: mvgc
cpus_per_task: 2
mem_gb: 12
timeout_min: 60
max_num_timeout: 3  # a job that runs out of time is queued again, and resumes from its checkpoint
array_parallelism: 32
