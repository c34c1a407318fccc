"""A task as its expert's learner sees it."""

import jax
import numpy as np

from semail_jax.envs.native import NativePhysics, latest
from semail_jax.envs.physics import PhysicsState
from semail_jax.envs.tasks import Readings, Task


class StateSimulator:
    """A batch of environments that gives states and rewards, and no pixels."""

    def __init__(self, task: Task, count: int) -> None:
        def outcome(readings: Readings) -> tuple[jax.Array, ...]:
            rewards = (task.reward, task.shaped_reward)
            summed = (jax.vmap(jax.vmap(reward))(readings).sum(1) for reward in rewards)
            return jax.vmap(task.observe)(latest(readings)), *summed

        self._physics = NativePhysics(task, count, task.action_repeat)
        self._outcome = jax.jit(outcome)

    def reset(self, starts: PhysicsState) -> np.ndarray:
        return np.asarray(self._outcome(self._physics.reset(starts).readings)[0])

    def step(self, action: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the observation, the true reward and the shaped reward."""
        return jax.device_get(self._outcome(self._physics.step(action).readings))
