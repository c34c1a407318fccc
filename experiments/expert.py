"""Trains a state-based expert, and keeps the best policy that it finds."""

import math
from pathlib import Path
from typing import Any

from absl import flags
from tqdm import tqdm

from experiments import command
from semail_jax import UserError
from semail_jax.envs.tasks import TASKS, get_task
from semail_jax.experts.train import train_expert

TASK = flags.DEFINE_string("task", None, f"Choose from: {', '.join(TASKS)}.")
OUT = flags.DEFINE_string("out", None, "It names a new npz file for the policy.")
STEPS = flags.DEFINE_integer("steps", 1_440_000, "Simulator steps.", lower_bound=1)
SEED = flags.DEFINE_integer("seed", 0, "Seeds the training.", lower_bound=0)


def expert() -> dict[str, Any]:
    task, out = get_task(command.required(TASK)), Path(command.required(OUT)).expanduser()
    if out.exists():
        raise UserError(f"{out} exists. Choose another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    best = -math.inf
    with tqdm(total=STEPS.value, unit="step", unit_scale=True) as bar:
        for candidate in train_expert(task, STEPS.value, SEED.value):
            if candidate.score > best:
                best = candidate.score
                candidate.expert.save(out)
            bar.set_postfix_str(f"best return {best:.0f}", refresh=False)
            bar.update(candidate.steps - bar.n)
    return {"task": TASK.value, "seed": SEED.value, "env_steps": bar.n, "return_mean": best}


if __name__ == "__main__":
    command.run(expert)
