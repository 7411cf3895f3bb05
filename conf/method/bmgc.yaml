# BMGC (Shen et al. 2024): one autoencoder for all views, which are aligned to a dominant view.
_target_: mvgc.methods.baselines.bmgc.BMGC
name: bmgc
components: 128  # principal components of the features, the input
hops: 2  # smoothing steps over each view
keep: 0.3  # share of a node's own features kept at each step
hidden: 64  # width of the encoder's and decoder's inner layer
latent: 10  # width of each view's code
dropout: 0.3  # before every layer
temperature: 1.0  # of the InfoNCE loss
sampled_nodes: 512  # nodes in each step's losses
refresh_interval: 25  # epochs between choices of the dominant view and the pseudo-labels
epochs: 150  # one optimiser step each
lr: 0.01  # Adam's learning rate
weight_decay: 1.0e-4  # L2 penalty
