# @package method
beta: 2000.0
