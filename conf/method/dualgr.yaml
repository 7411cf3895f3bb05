# DuaLGR (Ling et al. 2023): refine each view with soft labels and pseudo-labels, then encode their consensus.
_target_: mvgc.methods.baselines.dualgr.DuaLGR
name: dualgr
components: 32  # principal components of the features, the input
hidden: 64  # width of every inner layer
latent: 32  # width of the embedding
pretraining_epochs: 100  # for the autoencoder that gives the soft labels; not counted in `epochs`
similarity_threshold: 0.8  # nodes are linked where the cosine of their soft labels is higher
homophily_threshold: 0.3  # a view no more homophilic than this is replaced by the identity
alpha: 1.0  # weight of a view's own edges against those between similar nodes
feature_weight: 1.0  # of the features' reconstruction, against the edges'
self_training_weight: 1.0  # of the self-training loss
refresh_interval: 20  # epochs between updates of the pseudo-labels, orders and view weights
epochs: 80  # one optimiser step each
lr: 0.005  # Adam's learning rate, in pretraining too
weight_decay: 5.0e-6  # L2 penalty
