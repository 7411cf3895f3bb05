# @package method
# NGCE without masked feature recovery.
recovery_weight: 0.0
