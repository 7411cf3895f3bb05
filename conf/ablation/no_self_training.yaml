# @package method
# CCARL without its self-training loss.
self_training_weight: 0.0
