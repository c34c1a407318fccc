"""Draws the separation, imagined rollouts and a map of the latents into <logdir>/media."""

from absl import flags

from experiments import command
from semail_jax.training.portraits import draw_pictures

LOGDIR = flags.DEFINE_string("logdir", None, "It names the run folder.")

if __name__ == "__main__":
    command.run(lambda: draw_pictures(command.required(LOGDIR)))
