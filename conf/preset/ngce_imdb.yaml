# @package method
encoder_lr: 0.001
joint_graph: adjacency
rho: 3
