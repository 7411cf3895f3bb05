# MvAGC (Lin and Kang 2021): filter the features, and write each node as a mix of anchor nodes.
_target_: mvgc.methods.baselines.mvagc.MvAGC
name: mvagc
components: 128  # principal components of the features, the input
hops: 2  # order of the low-pass filter
n_anchors: 100  # raised to the number of clusters, and capped at the number of nodes
degree_power: 1.0  # anchors are drawn with odds of their degree to this power
alpha: 1.0  # how close the mix stays to the anchors' edges
steps: 20  # alternations between the mix and the view weights
