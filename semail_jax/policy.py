"""A trained policy, for a loop of your own."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from semail_jax.agents import make_agent
from semail_jax.agents.base import Agent
from semail_jax.data.images import as_frames, is_colour_video
from semail_jax.envs.registry import any_task
from semail_jax.errors import UserError
from semail_jax.presets import family_of
from semail_jax.training import checkpoints
from semail_jax.training.run_folder import RunFolder


class Policy:
    """Maps each image of an episode, in order, to an action in [-1, 1]."""

    def __init__(self, agent: Agent, state: Any, action_dim: int, seed: int = 0) -> None:
        def step(state: Any, memory: Any, key: jax.Array, images: Any, action: Any) -> tuple:
            keys = jax.random.split(key)
            memory, actions = agent.act(state, memory, images, action, keys[1:], jnp.bool(False))
            return memory, keys[0], actions

        self._step = jax.jit(step)
        self._state, self._key, self._blank_memory = jax.device_put(
            (state, jax.random.key(seed), agent.initial_memory(1)), jax.local_devices()[0]
        )
        self._action_dim = action_dim
        self.reset()

    def reset(self) -> None:
        """Forgets the episode so far. Call it before each new one."""
        self._memory = self._blank_memory
        self._action = np.zeros((1, self._action_dim), np.float32)

    def __call__(self, image: ArrayLike, applied: ArrayLike | None = None) -> np.ndarray:
        """`applied` is the action that led to `image`, where that is not the last one returned."""
        images = np.asarray(image)[None]
        if not is_colour_video(images.shape) or images.ndim != 4:
            raise UserError(f"A policy takes one RGB image, not an array of {images.shape[1:]}.")
        action = self._action if applied is None else np.asarray(applied, np.float32)[None]
        if action.shape != self._action.shape:
            raise UserError(f"`applied` must be {self._action_dim} numbers, not {applied!r}.")
        self._memory, self._key, chosen = self._step(
            self._state, self._memory, self._key, as_frames(Path("image"), images), action
        )
        self._action = np.asarray(chosen)
        return self._action[0].copy()


def load_policy(logdir: str | Path, seed: int = 0) -> Policy:
    """From a run's newest checkpoint. `seed` sets the noise with which it samples z+."""
    folder = RunFolder(logdir)
    config = folder.read_config()
    agent = make_agent(config)
    if family_of(config.method).acts_on_state:
        raise UserError(f"A {config.method} policy acts on the simulator's state, not on images.")
    state, _ = checkpoints.restore_trained(folder, agent)
    return Policy(agent, state, any_task(config.task).action_dim, seed)
