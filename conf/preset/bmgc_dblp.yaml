# @package method
keep: 0.1
latent: 32
epochs: 100
