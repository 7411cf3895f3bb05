name: wandb
project: ${oc.env:WANDB_PROJECT,mvgc}
entity: null  # your default one
mode: auto  # online if you are logged in, else offline; or offline
group: null  # in a sweep, the name of its folder
tags: []
