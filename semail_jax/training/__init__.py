"""The training loop, devices, checkpoints, metrics and evaluation."""
