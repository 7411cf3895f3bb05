# @package method
# NGCE with neither of its two contrastive losses.
recovery_weight: 0.0
contrast_weight: 0.0
