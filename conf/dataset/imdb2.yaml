# imdb with the two views that CCARL's paper uses.
defaults:
  - imdb
  - _self_

name: imdb2
views: [MAM, MDM]
