# MvAGC (Lin and Kang 2021): filter the features, and write each node as a mix of anchor nodes.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/mvagc@_here_
  - _self_

_target_: mvgc.methods.baselines.mvagc.MvAGC
name: mvagc
