# Regularised spectral clustering of the mean of the normalised views. It ignores the features.
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/spectral@_here_
  - _self_

_target_: mvgc.methods.baselines.spectral.Spectral
name: spectral
