# A large graph of an awkward shape.
_target_: benchmarks.scale.awkward_graph
name: shape
views: null
number: 0
