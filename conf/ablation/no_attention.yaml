# @package method
# CCARL with the views averaged.
attention: false
