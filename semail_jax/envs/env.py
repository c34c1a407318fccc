"""The pixel environment: physics, renderer and background as pure functions."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from semail_jax.config import EnvConfig
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.envs.domains import Domain, get_domain
from semail_jax.envs.physics import Physics, PhysicsState
from semail_jax.envs.render import Renderer
from semail_jax.envs.tasks import Task, get_task, task_name


class EnvState(NamedTuple):
    physics: PhysicsState
    frame: jax.Array  # place in the background, taken modulo its length


class PixelEnv:
    """One environment; `jax.vmap` makes a batch.

    The background is an argument, not a field, so that it is not compiled into programs.
    """

    def __init__(self, task: Task, config: EnvConfig, domain: Domain) -> None:
        self.task = task
        self.config = config
        self.domain = domain
        self.action_dim = task.action_dim
        self.physics = Physics(task)
        self._floors = np.flatnonzero(task.model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
        self.renderer = Renderer(
            domain.paint(task.model),
            IMAGE_SIZE,
            antialias=config.antialias,
            shadows=config.shadows,
            see_through=tuple(self._floors) if task.floor_shows_video else (),
        )

    def reset(self, key: jax.Array) -> EnvState:
        physics, frame = self.start(key)
        return EnvState(self.physics.settle(physics), frame)

    def start(self, key: jax.Array) -> EnvState:
        """A reset, before its physics has settled."""
        physics_key, frame_key = jax.random.split(key)
        return EnvState(
            self.physics.start(physics_key), jax.random.randint(frame_key, (), 0, 2**30)
        )

    def step(self, state: EnvState, action: jax.Array) -> tuple[EnvState, jax.Array]:
        """Returns the next state and the reward."""
        physics, reward = self.physics.step(state.physics, action, self.config.action_repeat)
        return EnvState(physics, state.frame + 1), reward

    def image(self, state: EnvState, background: jax.Array | None = None) -> jax.Array:
        return self.draw(self.physics.poses(state.physics), state.frame, background)

    def draw(self, poses: Any, frame: jax.Array, background: jax.Array | None) -> jax.Array:
        backdrop: Any = self.domain.backdrop
        if background is not None:
            backdrop = background[frame % len(background)]
        return self.renderer.image(self.domain.move_camera(self.task.model, poses), backdrop)

    def observe(self, state: EnvState) -> jax.Array:
        """The state vector that experts act on."""
        return self.task.observe(self.physics.readings(state.physics))

    def silhouette(self, state: EnvState) -> tuple[jax.Array, jax.Array]:
        """The pixels that show the task's bodies, and those that show an opaque floor."""
        poses = self.domain.move_camera(self.task.model, self.physics.poses(state.physics))
        geom = self.renderer.segmentation(poses)
        floor = jnp.isin(geom, self._floors)
        return (geom >= 0) & ~floor, floor & (not self.task.floor_shows_video)


def make_env(
    task: str | type[Task], config: EnvConfig | None = None, domain: str = "default"
) -> PixelEnv:
    chosen = get_task(task_name(task))
    config = config or EnvConfig(chosen.episode_steps, chosen.action_repeat)
    return PixelEnv(chosen, config, get_domain(domain))
