"""Each method's settings, with their defaults and ranges. Nothing here imports torch, so Hydra can read them
at once.
"""
