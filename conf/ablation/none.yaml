# @package method
# The whole method.
