"""Trains a state-based expert, and keeps the best policy that it finds."""

from typing import Any

from absl import flags

from experiments import command
from semail_jax.experts import train

TASK = flags.DEFINE_string("task", None, command.TASK_HELP)
OUT = flags.DEFINE_string("out", None, "It names a new npz file for the policy.")
STEPS = flags.DEFINE_integer("steps", train.STEPS, "Simulator steps.", lower_bound=1)
SEED = flags.DEFINE_integer("seed", 0, "Seeds the training.", lower_bound=0)


def expert() -> dict[str, Any]:
    task, out = command.required(TASK), command.required(OUT)
    return train.train_expert(task, out, STEPS.value, SEED.value, progress_bar=True)


if __name__ == "__main__":
    command.run(expert)
