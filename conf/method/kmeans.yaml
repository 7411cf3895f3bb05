# k-means on the principal components of the scaled features.
_target_: mvgc.methods.baselines.kmeans.KMeans
name: kmeans
components: 128  # principal components to keep
