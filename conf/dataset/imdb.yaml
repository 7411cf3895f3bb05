# Films, linked by a shared actor (MAM), director (MDM) or year (MYM).
_target_: mvgc.data.benchmarks.graph_cells
name: imdb
views: null
n_clusters: 3
graphs: [MAM, MDM, MYM]
source:
  folder: imdb
  url: https://raw.githubusercontent.com/chenzl23/AMOGCN/ab9e96e69062ff4b8b019243e94442b419d7ffea/data
  files:
    imdb5k.mat: 6f4f4770b2db97baac7be6f78ce352335fb7bf576e4a17afeaf7093aa4613527
