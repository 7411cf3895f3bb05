# Regularised spectral clustering of the mean of the normalised views. It ignores the features.
_target_: mvgc.methods.baselines.spectral.Spectral
name: spectral
regularisation: 1.0  # added to each node's degree, in units of its view's mean degree
steps: 10  # rounds of the eigenvector search
