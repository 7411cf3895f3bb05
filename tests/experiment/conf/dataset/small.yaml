defaults:
  - synthetic
  - _self_

name: small
nodes: 90
clusters: 3
features: 12
