# @package method
beta: 1.0
temperature: 10.0
