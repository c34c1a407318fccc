"""Gymnasium's Reacher, with its goal fixed: an image difference erases whatever is still."""

import jax
import jax.numpy as jnp
import mujoco

from semail_jax.envs.tasks.base import Readings, Task, installed_file

GOAL = (-0.05, 0.15)


class Reacher(Task):
    xml = installed_file("gymnasium", "envs/mujoco/assets/reacher.xml")
    substeps = 2
    action_repeat = 1
    episode_steps = practice_steps = 50
    floor_shows_video = True

    def edit(self, spec: mujoco.MjSpec) -> None:
        spec.worldbody.add_camera(pos=[0, 0, 0.6], fovy=45)

    def random_pose(self, key: jax.Array) -> jax.Array:
        arm = jax.random.uniform(key, (2,), minval=-0.1, maxval=0.1)
        return jnp.concatenate([arm, jnp.array(GOAL)])

    def random_velocity(self, key: jax.Array) -> jax.Array:
        return jnp.pad(jax.random.uniform(key, (2,), minval=-0.005, maxval=0.005), (0, 2))

    def reward(self, readings: Readings) -> jax.Array:
        tip, goal = (readings.xpos[self.model.body(name).id] for name in ("fingertip", "target"))
        return -jnp.linalg.norm(tip - goal) - jnp.square(readings.ctrl).sum()

    def shaped_reward(self, readings: Readings) -> jax.Array:
        return 10 * self.reward(readings)  # the size that the expert's learner is set for
