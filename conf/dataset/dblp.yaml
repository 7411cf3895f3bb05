# Authors, linked by a shared paper (APA), conference (APCPA) or term (APTPA).
_target_: mvgc.data.benchmarks.meta_paths
name: dblp
views: null
n_clusters: 4
paths:
  APA: [pa.txt.T]
  APCPA: [pa.txt.T, pc.txt]
  APTPA: [pa.txt.T, pt.txt]
features: a_feat.npz
source:
  folder: dblp
  url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/dblp
  files:
    a_feat.npz: 997876bf8d90d29fdb90bf4801a9909893a9ee5646a85aeca079ce167595ec41
    labels.npy: 817efdc3ebb9e96067b8770dad5894b06ecabde2ac95d4b17443985f0439fda7
    pa.txt: 94cf38a92733d21664f55907305773bb6fb90dd9d1579392517596488f061382
    pc.txt: 316182e11f19fddfc3a01ebd6541134a7c3931ee62262e638be607bb3f9768e4
    pt.txt: 78f3d6f9a528ed112a2d29bd2a672cdf13a03779a87ce89856e6a622eda280b8
