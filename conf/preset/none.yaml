# @package method
# The method with its own defaults.
