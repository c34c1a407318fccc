"""An expert's weights on disk, and the ones that ship."""

import dataclasses
from pathlib import Path

import jax
import numpy as np
from flax import traverse_util

from semail_jax.agents.sac import Params, Sac

SHIPPED = Path(__file__).parent / "policies"
ACTION_REPEAT = 2  # experts are trained at the paper's


@dataclasses.dataclass(frozen=True)
class Expert:
    """A deterministic policy from `Task.observe` to an action."""

    actor: Params

    def __call__(self, observation: jax.Array) -> jax.Array:
        width, outputs = self.actor["params"]["Dense_2"]["kernel"].shape
        return Sac(outputs // 2, actor_width=width).best_action(self.actor, observation)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **traverse_util.flatten_dict(self.actor, sep="/"))

    @classmethod
    def load(cls, path: Path) -> "Expert":
        with np.load(path) as arrays:
            return cls(traverse_util.unflatten_dict(dict(arrays), sep="/"))


def shipped_expert(task: str) -> Expert:
    return Expert.load(SHIPPED / f"{task}.npz")
