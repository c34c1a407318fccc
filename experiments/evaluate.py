"""Scores a run's newest checkpoint."""

from absl import flags

from experiments import command
from semail_jax import evaluate

LOGDIR = flags.DEFINE_string("logdir", None, "It names the run folder.")
EPISODES = flags.DEFINE_integer("episodes", None, "Default: the run's own.", lower_bound=1)
SEED = flags.DEFINE_integer("seed", None, "Chooses the episodes. Default: the run's own.")
VIDEOS = flags.DEFINE_string("videos", None, "A file, a folder or none. Default: the run's own.")
SIMULATOR = flags.DEFINE_string(
    "simulator", None, "mjx, mujoco, or dm_control with its own renderer. Default: the run's own."
)

if __name__ == "__main__":
    command.run(
        lambda: evaluate(
            command.required(LOGDIR), EPISODES.value, SEED.value, VIDEOS.value, SIMULATOR.value
        )
    )
