_target_: tests.experiment.plugins.Toy
name: toy
epochs: 6
lr: 0.01
nan_at: null
crash: false
ballast_mb: 0
