# A contextual block model with planted clusters.
_target_: mvgc.data.synthetic.block_model
name: synthetic
views: null
nodes: 2000
clusters: 5
imbalance: 2.0  # the largest cluster's size over the smallest's
features: 64  # 0 for none
feature_noise: 0.6  # per feature; the clusters' means have length 1
degree: [10, 10]  # one entry per view
homophily: [0.6, 0.45]  # the share of edges inside a cluster; null makes a view pure noise
seed: 0  # of the graph; the run's seed does not change it
