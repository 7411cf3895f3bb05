# @package method
view: BSB
