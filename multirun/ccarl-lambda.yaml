# @package _global_
# CCARL's sensitivity to lambda, the weight of self-training (its Figure 5).
defaults:
  - override /method: ccarl

hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/ccarl-lambda
  sweeper:
    params:
      dataset: aminer,yelp
      method.self_training_weight: 0.001,0.01,0.1,1.0,10.0,100.0
      seed: range(5)
