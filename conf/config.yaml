defaults:
  - _self_
  - method: ccarl
  - dataset: synthetic

seed: 0
n_clusters: null  # a number or auto; null takes the dataset's, or auto if it states none
