# @package _global_
# Optuna's search for the NGCE settings with the best `objective`.
defaults:
  - override /method: ngce
  - override /hydra/sweeper: optuna

seed: 100  # seeds 0-4 are kept for reporting

hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/ngce-search-${dataset.name}-${objective}
  sweeper:
    direction: maximize
    n_trials: 30
    n_jobs: 2
    max_failure_rate: 1.0  # a trial that diverges does not end the search
    sampler:
      seed: 0  # the same trials again, so that a second start resumes
    params:
      method.lr: tag(log,interval(0.0003,0.03))
      method.order: int(interval(1,15))
