"""Choices made without labels, which any method may use: the number of clusters, and the best of several."""
