"""The task registry."""

import functools

from semail_jax.envs.tasks.base import Readings, Task
from semail_jax.envs.tasks.cheetah import CheetahRun
from semail_jax.envs.tasks.finger import FingerSpin
from semail_jax.envs.tasks.hopper import HopperHop
from semail_jax.envs.tasks.walker import WalkerRun, WalkerWalk
from semail_jax.errors import require_choice

__all__ = ["TASKS", "Readings", "Task", "get_task"]

TASKS: dict[str, type[Task]] = {
    "cheetah_run": CheetahRun,
    "walker_walk": WalkerWalk,
    "walker_run": WalkerRun,
    "finger_spin": FingerSpin,
    "hopper_hop": HopperHop,
}


@functools.cache
def get_task(name: str) -> Task:
    require_choice("task", name, TASKS)
    return TASKS[name]()
