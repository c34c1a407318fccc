"""A task in C MuJoCo, which on a CPU steps many times faster than MJX."""

import jax
import mujoco
import numpy as np
from mujoco.batch import Batch

from semail_jax.envs.physics import PhysicsState
from semail_jax.envs.tasks import Readings, Task


class StateSimulator:
    """A batch of environments that gives states and rewards, and no pixels."""

    def __init__(self, task: Task, count: int) -> None:
        self._task = task
        self._batch = Batch(task.model, count, nthread=1)
        self._readings = Readings.of(self._batch)  # live views
        self._observe = jax.jit(jax.vmap(task.observe))
        self._rewards = jax.jit(jax.vmap(lambda now: (task.reward(now), task.shaped_reward(now))))

    def reset(self, starts: PhysicsState) -> np.ndarray:
        self._batch.reset()
        self._batch.qpos, self._batch.qvel = starts.qpos, starts.qvel
        self._batch.forward()
        return np.asarray(self._observe(self._readings))

    def step(self, action: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the observation, the true reward and the shaped reward."""
        self._batch.ctrl = self._task.control(action)
        rewards = np.zeros((2, len(action)), np.float32)
        for _ in range(self._task.action_repeat):
            self._batch.step(nstep=self._task.substeps, stage=mujoco.mjtStage.mjSTAGE_VEL)
            rewards += np.asarray(self._rewards(self._readings))
        return np.asarray(self._observe(self._readings)), rewards[0], rewards[1]
