# @package method
temperature: 100.0
