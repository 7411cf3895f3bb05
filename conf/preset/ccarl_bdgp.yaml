# @package method
anchors: 5
keep: 0.3
