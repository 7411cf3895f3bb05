# NGCE on the fast path. docs/ngce.md lists where it departs from the paper, and to what effect.
_target_: mvgc.methods.ngce.NGCE
name: ngce

epochs: 60
lr: 0.01  # of the decoders
encoder_lr: 0.0003
weight_decay: 0.0
refresh_interval: 10  # epochs between new pseudo-labels, weights, neighbours and binarised graphs
columns_per_step: 64  # feature columns sampled for the reconstruction and recovery losses
nodes_per_step: 1024  # nodes sampled for the contrastive loss
training_nodes: 10000  # a larger graph is trained on a piece of this size

inputs: components  # the encoders read principal components; or features, as given
target: components  # what is reconstructed and recovered; or features
scale_features: true  # TF-IDF or standard scores, before taking components
start: identity  # every encoder first passes its leading inputs through; or random
hidden: 128  # also the number of principal components
latent: 16  # at least two per cluster are used
input_dropout: 0.3
dropout: 0.3  # of the codes, before the decoder

joint_graph: auto  # chosen without labels from: continuous, binarised, adjacency (the edges alone)
binarise_at: 0.6  # the share of the way from the joint graph's minimum to its maximum
similarity: codes  # or features
order: 1
normalisation: length  # rows of the joint graph at unit length; or degree, the paper's symmetric scaling
activation: none  # or relu
unit_length: true  # of propagated rows
view_score: explained  # a view's agreement with the consensus: variance explained, cosine or accuracy
rho: 1

mask: 0.2  # p_c
neighbours: 20
contrast_from: 10  # T1
reconstruction_weight: 1.0
recovery_weight: 0.03
contrast_weight: 30.0
paper_scales: false  # true divides the recovery loss by N^2, and counts the contrastive loss once per view
