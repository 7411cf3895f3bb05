# Fruit-fly embryo images with two feature sets. Each gets a nearest-neighbour graph.
_target_: mvgc.data.benchmarks.feature_cells
name: bdgp
views: null
n_clusters: 5
graphs: [visual, text]
neighbours: 10
seed: 0  # breaks ties between neighbours
source:
  folder: bdgp
  url: https://raw.githubusercontent.com/scutbioinformatics/CELT/3a66b240d7957e7b6dfbe52ba26d0f41f55255a7
  files:
    BDGP.mat: dd53d29ad7cfd3adf4caf5203f51387b97981d60cd427798acfe1f2481363e11
