# DuaLGR (Ling et al. 2023): refine each view with soft labels and pseudo-labels, then encode their consensus.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/dualgr@_here_
  - _self_

_target_: mvgc.methods.baselines.dualgr.DuaLGR
name: dualgr
