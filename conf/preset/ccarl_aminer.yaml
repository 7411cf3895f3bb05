# @package method
hidden: 48
keep: 0.3
dropout: 0.1
anchors: 16
alpha: 0.8
epochs: 40
