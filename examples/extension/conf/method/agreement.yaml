_target_: my_method.Agreement
name: agreement
epochs: 30
lr: 0.01
components: 32
