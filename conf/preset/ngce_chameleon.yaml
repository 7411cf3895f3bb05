# @package method
epochs: 40
scale_features: false
hidden: 96
latent: 64
encoder_lr: 0.0001
joint_graph: binarised
binarise_at: 0.8
order: 2
contrast_weight: 10.0
