# University web pages and their links, which mostly join different classes.
_target_: mvgc.data.benchmarks.edge_list
name: wisconsin
views: null
n_clusters: 5
source:
  folder: wisconsin
  url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data
  files:
    wisconsin.npz: 2543c89838cfc75f737f7c4664cc1d097f8268602c20b2d1bd4f21407df9c074
