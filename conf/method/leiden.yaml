# Leiden (Traag et al. 2019) on the sum of the views and the features' nearest neighbours.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/leiden@_here_
  - _self_

_target_: mvgc.methods.baselines.leiden.Leiden
name: leiden
