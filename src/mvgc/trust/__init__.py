"""How far to trust a clustering: each node's probability, each cluster's stability, each source's part."""
