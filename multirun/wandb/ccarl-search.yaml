# For W&B Sweeps: `wandb sweep multirun/wandb/ccarl-search.yaml`, then `wandb agent ID`.
project: mvgc
program: mvgc-train
command:
  - ${env}
  - ${program}
  - ${args_no_hyphens}
method: bayes
run_cap: 30
metric:
  name: objective
  goal: maximize
parameters:
  method:
    value: ccarl
  dataset:
    value: yelp
  seed:
    value: 100
  objective:
    value: modularity
  method.alpha:
    min: 0.1
    max: 0.9
  method.epsilon:
    distribution: log_uniform_values
    min: 0.01
    max: 1.0
