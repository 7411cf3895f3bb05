# @package _global_
# CCARL's main table: its four datasets, beside the baselines.
hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/ccarl-table
  sweeper:
    params:
      dataset: aminer,bdgp,imdb2,yelp
      method: ccarl,ccarl_paper,kmeans,spectral,gae,vgae,o2mac,mvagc,lmgec
      seed: range(5)
