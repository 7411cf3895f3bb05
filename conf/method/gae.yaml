# Graph autoencoder (Kipf and Welling 2016).
# Its settings and their defaults are in src/mvgc/settings/baselines.py.
defaults:
  - /settings/gae@_here_
  - _self_

_target_: mvgc.methods.baselines.gae.GAE
name: gae
