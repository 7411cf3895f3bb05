# @package _global_
# CCARL's sensitivity to the two settings of its transport problem (its Figure 4).
defaults:
  - override /method: ccarl

hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/ccarl-alpha-epsilon
  sweeper:
    params:
      dataset: aminer,yelp
      method.alpha: 0.1,0.3,0.5,0.7,0.9
      method.epsilon: 0.01,0.05,0.1,0.5,1.0
      seed: range(5)
