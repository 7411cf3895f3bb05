# O2MAC (Fan et al. 2020): encode one view, and reconstruct all.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/o2mac@_here_
  - _self_

_target_: mvgc.methods.baselines.o2mac.O2MAC
name: o2mac
