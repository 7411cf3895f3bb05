# @package _global_
# NGCE's sensitivity to the order of its graph filter (its Figure 2).
defaults:
  - override /method: ngce

hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/ngce-order
  sweeper:
    params:
      dataset: acm,chameleon
      method.order: 1,3,5,7,9,11,13,15
      seed: range(5)
