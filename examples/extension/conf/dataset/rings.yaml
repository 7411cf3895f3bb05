_target_: my_dataset.rings
name: rings
views: null
count: 3
points: 50
noise: 0.4
