# @package method
beta: 2000.0
temperature: 10.0
