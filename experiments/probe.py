"""Measures how well a linear map reads each joint, and the video, from the task latent."""

from absl import flags

from experiments import command
from semail_jax.training.probes import probe

LOGDIR = flags.DEFINE_string("logdir", None, "It names the run folder.")

if __name__ == "__main__":
    command.run(lambda: probe(command.required(LOGDIR)))
