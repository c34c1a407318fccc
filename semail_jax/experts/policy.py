"""An expert's weights on disk, and the ones that ship."""

import dataclasses
from pathlib import Path

import jax
import numpy as np
from flax import traverse_util

from semail_jax.agents.sac import Params, Sac
from semail_jax.data.files import naming_unreadable
from semail_jax.envs.tasks import TASKS, get_task
from semail_jax.errors import UserError

SHIPPED = Path(__file__).parent / "policies"


@dataclasses.dataclass(frozen=True)
class Expert:
    """A deterministic policy from `Task.observe` to an action."""

    actor: Params

    def __call__(self, observation: jax.Array) -> jax.Array:
        width, outputs = self.actor["params"]["Dense_2"]["kernel"].shape
        return Sac(outputs // 2, actor_width=width).best_action(self.actor, observation)

    @property
    def sizes(self) -> tuple[int, int] | None:
        """Of an observation and an action, or None if these are not an expert's weights."""
        match self.actor:
            case {"params": {"Dense_0": {"kernel": first}, "Dense_2": {"kernel": last}}}:
                return len(first), last.shape[1] // 2
        return None

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **traverse_util.flatten_dict(self.actor, sep="/"))

    @classmethod
    def load(cls, path: Path) -> "Expert":
        with naming_unreadable(path), np.load(path) as arrays:
            return cls(traverse_util.unflatten_dict(dict(arrays), sep="/"))


def load_expert(name: str) -> Expert | None:
    """The one that ships, or that a user's task names."""
    task = get_task(name)
    if (named := SHIPPED / f"{name}.npz" if name in TASKS else task.expert) is None:
        return None
    path, remedy = Path(named), f"Train one: semail expert --task={name} --out={named}"
    if not path.exists():
        raise UserError(f"The expert {path} does not exist. {remedy}")
    if (expert := Expert.load(path)).sizes != (task.observation_size, task.action_dim):
        raise UserError(f"{path} is not an expert for this task. {remedy}")
    return expert
