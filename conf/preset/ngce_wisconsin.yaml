# @package method
hidden: 32
latent: 32
lr: 0.003
encoder_lr: 0.0001
joint_graph: continuous
order: 6
normalisation: degree
neighbours: 40
contrast_from: 0
