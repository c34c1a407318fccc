"""dm_control's cheetah."""

import jax
import numpy as np

from semail_jax.envs.tasks.base import Locomotion, Readings, suite_xml

RUN_SPEED = 10.0


class CheetahRun(Locomotion):
    xml = suite_xml("cheetah")
    settle_steps = 200

    def randomised_joints(self) -> np.ndarray:
        return self.model.jnt_limited.astype(bool)

    def reward(self, readings: Readings) -> jax.Array:
        return self.speed_fraction(readings, RUN_SPEED)

    def shaped_reward(self, readings: Readings) -> jax.Array:
        # Without the second term, sliding along on its back is a local optimum.
        return self.speed(readings) / RUN_SPEED + 0.3 * (self.uprightness(readings) - 1)
