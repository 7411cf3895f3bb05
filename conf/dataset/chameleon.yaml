# Wikipedia pages and their links, which mostly join different classes.
_target_: mvgc.data.benchmarks.edge_list
name: chameleon
views: null
n_clusters: 5
source:
  folder: chameleon
  url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data
  files:
    chameleon.npz: 4c640bd2877fc4f9f101531e2f977bc16445a54e09a5cb01178df608e552f3fd
