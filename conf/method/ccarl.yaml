# CCARL on the fast path. docs/ccarl.md lists where it departs from the paper, and to what effect.
_target_: mvgc.methods.ccarl.CCARL
name: ccarl

epochs: 50
optimiser: sgd  # with momentum 0.9; or adam
lr: 0.1
weight_decay: 0.0
nodes_per_step: 20000  # on a larger graph, each step's losses use a sample of this many

encoder: linear  # on smoothed principal components, starting at the identity; or gcn
hidden: 128  # principal components (linear), or the hidden layers' width (gcn)
latent: 64  # the linear encoder uses at least one per cluster
hops: 2  # propagation steps, or layers
keep: auto  # the share of a node's own features put back at each hop (linear); auto picks 0.8, 0.3 or 0
dropout: 0.3
unit_length: true  # of embeddings and anchors, which makes their products cosines

anchors: null  # M; null is four per cluster, or one if there are over 16 clusters
anchor_start: kmeans  # or random
anchor_marginal: start  # the share of nodes nearest each anchor at the start; or uniform
temperature: 0.2  # of the softmax over anchors

alpha: 0.3  # the structure term's weight; 0 is the ablation without Gromov-Wasserstein
epsilon: 0.05  # the entropy's weight
balance_terms: true  # scale both graphs so that the structure term is comparable to the feature term
solver: matrix_free  # or, for small graphs, pot_entropic or pot_conditional_gradient
transport_steps: 1  # per epoch, from the last epoch's plan (matrix_free)
sinkhorn_steps: 10  # per transport step (matrix_free)

attention: true  # false averages the views
attention_hidden: 16

self_training_weight: 1.0  # lambda; 0 is the ablation without self-training
self_training_from: 10  # epochs without it
xi: 1.0  # the Student-t kernel's degrees of freedom
