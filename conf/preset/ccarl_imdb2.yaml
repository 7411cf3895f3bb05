# @package method
anchors: 3
lr: 0.3
keep: 0.15
