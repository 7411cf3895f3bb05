# @package method
# NGCE without the neighbour and centroid loss.
contrast_weight: 0.0
