"""The MuJoCo tasks, by name."""

import functools
import pkgutil

from semail_jax.envs.tasks.base import Readings, Task
from semail_jax.envs.tasks.cheetah import CheetahRun
from semail_jax.envs.tasks.finger import FingerSpin
from semail_jax.envs.tasks.hopper import HopperHop
from semail_jax.envs.tasks.inverted_pendulum import InvertedPendulum
from semail_jax.envs.tasks.reacher import Reacher
from semail_jax.envs.tasks.walker import WalkerRun, WalkerWalk
from semail_jax.errors import UserError

__all__ = ["TASKS", "Readings", "Task", "get_task", "runs_on_host", "task_name"]

TASKS: dict[str, type[Task]] = {
    "cheetah_run": CheetahRun,
    "walker_walk": WalkerWalk,
    "walker_run": WalkerRun,
    "finger_spin": FingerSpin,
    "hopper_hop": HopperHop,
    "reacher": Reacher,
    "inverted_pendulum": InvertedPendulum,
}
GYM_PREFIX = "gym:"
TASK_CHOICES = f"{', '.join(TASKS)}, car_racing, {GYM_PREFIX}ID, module:Class"


def runs_on_host(name: str) -> bool:
    return name == "car_racing" or name.startswith(GYM_PREFIX)


@functools.cache
def get_task(name: str) -> Task:
    """One of `TASKS`, or a user's own as "module:Class"."""
    if name in TASKS:
        return TASKS[name]()
    if runs_on_host(name):
        raise UserError(f"This needs a MuJoCo task, and {name} runs in Gymnasium.")
    if ":" not in name:
        raise UserError(f"Unknown task {name!r}. Choose from: {TASK_CHOICES}.")
    try:
        kind = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot import the task {name!r}: {error}. "
            "Its module must be in the working folder or on PYTHONPATH."
        ) from error
    if not (isinstance(kind, type) and issubclass(kind, Task)):
        raise UserError(f"{name} is not a subclass of semail_jax.Task.")
    if kind.__abstractmethods__ or not hasattr(kind, "xml"):
        raise UserError(f"{name} must define xml and reward.")
    return kind()


def task_name(task: str | type[Task]) -> str:
    return task if isinstance(task, str) else f"{task.__module__}:{task.__qualname__}"
