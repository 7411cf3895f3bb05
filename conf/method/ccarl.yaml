# CCARL on the fast path. docs/ccarl.md lists where it departs from the paper, and to what effect.
# Its settings and their defaults are in src/mvgc/settings/ccarl.py.
defaults:
  - /settings/ccarl@_here_
  - _self_

_target_: mvgc.methods.ccarl.CCARL
name: ccarl
