"""dm_control's finger."""

import jax
import jax.numpy as jnp
import mujoco

from semail_jax.envs.tasks.base import Readings, Task, suite_xml

SPIN_SPEED = 15.0


class FingerSpin(Task):
    xml = suite_xml("finger")
    substeps = 2
    starts_without_contact = True
    floor_shows_video = True

    def edit(self, spec: mujoco.MjSpec) -> None:
        spec.joint("hinge").damping[0] = 0.03
        spec.site("target").rgba[3] = spec.site("tip").rgba[3] = 0
        # Nothing can reach these, and their collision tests are most of MJX's step time.
        for name in ("ground", "proximal_decoration", "spinner_decoration"):
            spec.geom(name).contype = spec.geom(name).conaffinity = 0

    def spin(self, readings: Readings) -> jax.Array:
        return -readings.qvel[self.model.joint("hinge").dofadr[0]]

    def reward(self, readings: Readings) -> jax.Array:
        return (self.spin(readings) >= SPIN_SPEED).astype(jnp.float32)

    def shaped_reward(self, readings: Readings) -> jax.Array:
        return (self.reward(readings) + jnp.clip(self.spin(readings) / SPIN_SPEED, -1, 1)) / 2
