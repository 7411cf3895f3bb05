# CCARL as its paper writes it: a nonlinear GCN from a random start, raw products and uniform marginals.
# The paper gives no sizes, rates or epoch counts; these are ours.
defaults:
  - ccarl
  - _self_

name: ccarl_paper
epochs: 100
optimiser: adam
lr: 0.003
encoder: gcn
dropout: 0.0
unit_length: false
anchors: 32
anchor_start: random
anchor_marginal: uniform
temperature: 1.0
balance_terms: false
self_training_from: 0
