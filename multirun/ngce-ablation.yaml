# @package _global_
# NGCE's ablations (its Table 4).
defaults:
  - override /method: ngce

hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/ngce-ablation
  sweeper:
    params:
      dataset: acm,chameleon
      ablation: none,no_reconstruction,no_recovery,no_contrast,no_recovery_or_contrast,no_joint_graph,no_refined_features
      seed: range(5)
