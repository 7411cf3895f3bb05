# @package _global_
# CCARL's ablations.
defaults:
  - override /method: ccarl

hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/ccarl-ablation
  sweeper:
    params:
      dataset: aminer,bdgp,imdb2,yelp
      ablation: none,no_structure,no_attention,no_self_training,untrained
      seed: range(5)
