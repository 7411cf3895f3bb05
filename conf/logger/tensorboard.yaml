# The curves and the final scores, written to tensorboard/ in the run folder.
name: tensorboard
