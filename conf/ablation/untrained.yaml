# @package method
# A method as it starts.
epochs: 0
