# k-means on the principal components of the scaled features.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/kmeans@_here_
  - _self_

_target_: mvgc.methods.baselines.kmeans.KMeans
name: kmeans
