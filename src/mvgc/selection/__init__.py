"""Choices made without labels, which any method may use: what to follow, how many clusters, which is best."""
