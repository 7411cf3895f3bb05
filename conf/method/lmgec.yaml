# LMGEC (Fettal et al. 2023): a linear projection per view, fitted together with k-means.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/lmgec@_here_
  - _self_

_target_: mvgc.methods.baselines.lmgec.LMGEC
name: lmgec
