# @package method
temperature: 10.0
