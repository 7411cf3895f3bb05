# A block model that learns how far to trust the features and each view. It needs no tuning.
# Its settings and their defaults are in src/mvgc/settings/auto.py.
defaults:
  - /settings/auto@_here_
  - _self_

_target_: mvgc.methods.auto.Auto
name: auto
