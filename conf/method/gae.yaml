# Graph autoencoder (Kipf and Welling 2016).
_target_: mvgc.methods.baselines.gae.GAE
name: gae
view: null  # the name of one view; null takes the union of all
components: 32  # principal components of the features, the input
hidden: 32  # width of the first layer
latent: 16  # width of the embedding
epochs: 100  # one optimiser step each
lr: 0.01  # Adam's learning rate
weight_decay: 0.0  # L2 penalty
