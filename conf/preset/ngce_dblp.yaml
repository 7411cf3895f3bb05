# @package method
latent: 32
columns_per_step: 32
encoder_lr: 0.0005
refresh_interval: 15
joint_graph: binarised
rho: 3
contrast_weight: 10.0
