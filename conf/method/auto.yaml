# A block model that learns how far to trust the features and each view. It needs no tuning.
_target_: mvgc.methods.auto.Auto
name: auto
components: 128  # principal components of the features
rounds: 15  # of EM, from each of the two starts
