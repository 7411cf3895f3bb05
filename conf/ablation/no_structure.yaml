# @package method
# CCARL with plain optimal transport in place of the fused Gromov-Wasserstein.
alpha: 0.0
