# Variational graph autoencoder (Kipf and Welling 2016). Its settings are those of gae.
defaults:
  - gae
  - _self_

_target_: mvgc.methods.baselines.gae.VGAE
name: vgae
