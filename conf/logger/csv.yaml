# The curves, written to csv/ in the run folder while training.
name: csv
