# University web pages and their links, which mostly join different classes.
_target_: mvgc.data.benchmarks.edge_list
name: texas
views: null
n_clusters: 5
source:
  folder: texas
  url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data
  files:
    texas.npz: b164b99e6c3d43e4ab07488ec59bd8c815f90cbc1bd4cf425ce587d2b534d844
