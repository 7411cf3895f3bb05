# Businesses, linked by a shared user (BUB), service (BSB) or rating level (BLB).
_target_: mvgc.data.benchmarks.pickled_relations
name: yelp
views: null
n_clusters: 3
relations: {BUB: b-u, BSB: b-s, BLB: b-l}
source:
  folder: yelp
  url: https://raw.githubusercontent.com/AndyJZhao/HGSL/1e39ba6c3d3947093e4dee2a257c71bd4114a4e0/data/yelp
  files:
    edges.pkl: b46e2eba4fa8422da5be19aabcc5b3f88970c58d3bcd2ad673ef0fb24e0345e2
    labels.pkl: a84f1615279ff1b8e9c5f708fb8330a455bc588c38a088e3a5a75d69adb19aeb
    node_features.pkl: d95a97c5d6865dec99db9fb0c6878fac070db48ac2db90ccb241301503505466
