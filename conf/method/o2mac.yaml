# O2MAC (Fan et al. 2020): encode one view, and reconstruct all.
_target_: mvgc.methods.baselines.o2mac.O2MAC
name: o2mac
view: null  # the name of the view to encode; null picks it by modularity
components: 64  # principal components of the features, the input
hidden: 32  # width of the first layer
latent: 32  # width of the embedding
noise: 0.1  # standard deviation of the noise between the layers
self_training_from: 100  # epochs of reconstruction alone
self_training_weight: 10.0  # on the mean over nodes; 0 gives O2MA
refresh_interval: 5  # epochs between updates of the self-training target
epochs: 150  # both stages together
lr: 0.01  # Adam's learning rate
weight_decay: 1.0e-4  # L2 penalty
