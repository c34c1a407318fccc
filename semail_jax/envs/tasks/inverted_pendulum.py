"""Gymnasium's InvertedPendulum, which here plays on after a fall."""

import jax
import jax.numpy as jnp
import mujoco

from semail_jax.envs.tasks.base import Readings, Task, installed_file

UPRIGHT = 0.2  # radians
RESET_NOISE = 0.01


class InvertedPendulum(Task):
    xml = installed_file("gymnasium", "envs/mujoco/assets/inverted_pendulum.xml")
    substeps = 2
    action_repeat = 1
    episode_steps = 1024
    practice_steps = 256  # in fewer, a slow drift looks like the expert's wandering
    expert_noise = 0.1  # a pole at rest leaves no image difference, upright or fallen

    def edit(self, spec: mujoco.MjSpec) -> None:
        spec.worldbody.add_camera(pos=[0, -2.8, 0.2], quat=[1, 1, 0, 0], fovy=45)

    def random_pose(self, key: jax.Array) -> jax.Array:
        return jax.random.uniform(key, (2,), minval=-RESET_NOISE, maxval=RESET_NOISE)

    def random_velocity(self, key: jax.Array) -> jax.Array:
        return self.random_pose(key)

    def reward(self, readings: Readings) -> jax.Array:
        return (jnp.abs(readings.qpos[1]) <= UPRIGHT).astype(jnp.float32)

    def shaped_reward(self, readings: Readings) -> jax.Array:
        cart, angle = readings.qpos
        return self.reward(readings) - jnp.abs(angle) - jnp.square(cart)
