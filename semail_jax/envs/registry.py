"""Finds a task by name, whichever simulator runs it."""

import functools

import gymnasium as gym

from semail_jax.envs.host.task import HostTask
from semail_jax.envs.tasks import GYM_PREFIX, Task, get_task, runs_on_host
from semail_jax.errors import UserError


def any_task(name: str) -> Task | HostTask:
    return host_task(name) if runs_on_host(name) else get_task(name)


@functools.cache
def host_task(name: str) -> HostTask:
    if name.startswith(GYM_PREFIX):
        return HostTask(name.removeprefix(GYM_PREFIX))
    try:
        from semail_jax.envs.host.car_racing import CarRacingTask
    except gym.error.DependencyNotInstalled as error:
        raise UserError(
            "car_racing needs Box2D: apt-get install g++ swig && pip install 'gymnasium[box2d]'"
        ) from error
    return CarRacingTask()
