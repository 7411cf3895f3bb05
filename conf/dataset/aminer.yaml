# Papers without features, linked by a shared author (PAP) or reference (PRP).
_target_: mvgc.data.benchmarks.meta_paths
name: aminer
views: null
n_clusters: 4
paths:
  PAP: [pa.txt]
  PRP: [pr.txt]
features: null
source:
  folder: aminer
  url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/aminer
  files:
    labels.npy: 51a0500d6f74ee8745fc2d0f85c38dcdba064878980b890d5a347f29d68b531d
    pa.txt: 6e644c162db67840a414483890fe052fafa4deb4a3c5fa5a31e9bf7d87236885
    pr.txt: 04238431ee02107b88883b689c9920d77a5a718aca39b85cf7aa77f77aad1e5f
