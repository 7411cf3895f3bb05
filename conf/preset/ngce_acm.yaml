# @package method
target: features
columns_per_step: 128
encoder_lr: 0.0005
joint_graph: binarised
view_score: cosine
rho: 3
contrast_from: 20
recovery_weight: 1.0
contrast_weight: 3.0
