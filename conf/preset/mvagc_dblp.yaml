# @package method
hops: 4
n_anchors: 200
degree_power: 4.0
