"""dm_control's planar walker."""

import jax
import jax.numpy as jnp

from semail_jax.envs.tasks.base import Locomotion, Readings, suite_xml

STAND_HEIGHT = 1.2


class Walker(Locomotion):
    xml = suite_xml("walker")
    substeps = 10
    target_speed: float

    def posture(self, readings: Readings) -> jax.Array:
        shortfall = jnp.maximum(STAND_HEIGHT - readings.xpos[self.torso, 2], 0)
        standing = 0.1 ** jnp.square(shortfall / (STAND_HEIGHT / 2))
        return (3 * standing + self.uprightness(readings)) / 4

    def reward(self, readings: Readings) -> jax.Array:
        moving = self.speed_fraction(readings, self.target_speed)
        return self.posture(readings) * (5 * moving + 1) / 6


class WalkerWalk(Walker):
    target_speed = 1.0


class WalkerRun(Walker):
    target_speed = 8.0
