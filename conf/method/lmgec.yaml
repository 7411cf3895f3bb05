# LMGEC (Fettal et al. 2023): a linear projection per view, fitted together with k-means.
_target_: mvgc.methods.baselines.lmgec.LMGEC
name: lmgec
beta: 2.0  # weight of a node's own features, where a neighbour's is 1
temperature: 30.0  # of the softmax that weights the views; higher is more even
steps: 10  # alternations between the projections and the clusters
