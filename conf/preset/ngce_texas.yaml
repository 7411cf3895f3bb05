# @package method
target: features
columns_per_step: 128
encoder_lr: 0.001
hidden: 48
input_dropout: 0.5
joint_graph: continuous
order: 2
activation: relu
neighbours: 10
contrast_from: 0
contrast_weight: 10.0
