seed: 0
n_clusters: null
objective: modularity
evaluation:
  interval: auto
  oracle: false
  snapshots: false
perturb:
  drop_edges: 0.0
  add_edges: 0.0
  feature_noise: 0.0
  seed: 0
method:
  _target_: mvgc.methods.ccarl.CCARL
  name: ccarl
  epochs: 8
  optimiser: sgd
  lr: 0.1
  weight_decay: 0.0
  nodes_per_step: 20000
  encoder: linear
  hidden: 8
  latent: 6
  hops: 2
  keep: auto
  dropout: 0.3
  unit_length: true
  anchors: null
  anchor_start: kmeans
  anchor_marginal: start
  temperature: 0.2
  alpha: 0.3
  epsilon: 0.05
  balance_terms: true
  solver: matrix_free
  transport_steps: 1
  sinkhorn_steps: 10
  attention: true
  attention_hidden: 16
  self_training_weight: 1.0
  self_training_from: 3
  xi: 1.0
dataset:
  _target_: mvgc.data.synthetic.block_model
  name: synthetic
  views: null
  nodes: 40
  clusters: 2
  imbalance: 2.0
  features: 8
  feature_noise: 0.15
  degree:
  - 4
  - 4
  homophily:
  - 0.9
  - 0.8
  seed: 0
trainer:
  accelerator: cpu
  devices: 1
  max_epochs: null
  enable_progress_bar: true
  checkpoint_seconds: 30
logger:
  name: none
preset: null
