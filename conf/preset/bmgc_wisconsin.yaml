# @package method
components: 16
keep: 0.9
