# NGCE on the fast path. docs/ngce.md lists where it departs from the paper, and to what effect.
# Its settings and their defaults are in src/mvgc/settings/ngce.py.
defaults:
  - /settings/ngce@_here_
  - _self_

_target_: mvgc.methods.ngce.NGCE
name: ngce
