# BMGC (Shen et al. 2024): one autoencoder for all views, which are aligned to a dominant view.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/bmgc@_here_
  - _self_

_target_: mvgc.methods.baselines.bmgc.BMGC
name: bmgc
