# @package method
epochs: 4
lr: 0.02
