_target_: tests.experiment.plugins.stored
name: stored
views: null
path: ???
