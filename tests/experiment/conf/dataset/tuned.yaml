defaults:
  - small
  - _self_

name: tuned
