# Papers, linked by a shared author (PAP) or subject (PLP).
_target_: mvgc.data.benchmarks.named_matrices
name: acm
views: null
n_clusters: 3
graphs: [PAP, PLP]
source:
  folder: acm
  url: https://raw.githubusercontent.com/googlebaba/WWW2020-O2MAC/f663628eddd253c23c5c60f5a098c1ad38e92e6d/data
  files:
    ACM3025.mat: b10e486a49892307a56a3d9ad48128a948d2bf2da19db9e6e7f79c6622529fdc
