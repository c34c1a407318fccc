"""dm_control's hopper."""

import jax
import jax.numpy as jnp

from semail_jax.envs.tasks.base import Locomotion, Readings, suite_xml

STAND_HEIGHT = 0.6
HOP_SPEED = 2.0


class HopperHop(Locomotion):
    xml = suite_xml("hopper")
    substeps = 4

    def height(self, readings: Readings) -> jax.Array:
        """Of the torso above the foot."""
        return readings.xipos[self.torso, 2] - readings.xipos[self.model.body("foot").id, 2]

    def reward(self, readings: Readings) -> jax.Array:
        standing = self.height(readings) >= STAND_HEIGHT
        return standing * self.speed_fraction(readings, HOP_SPEED)

    def shaped_reward(self, readings: Readings) -> jax.Array:
        # The true reward is zero until the hopper stands, which random actions never achieve.
        rising = jnp.clip(self.height(readings) / STAND_HEIGHT, 0, 1)
        moving = jnp.clip(self.speed(readings) / HOP_SPEED, -1, 1)
        return self.reward(readings) + rising * (0.2 + 0.5 * moving)
