# @package method
# NGCE without the autoencoders' loss.
reconstruction_weight: 0.0
