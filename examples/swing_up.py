"""A task of your own: a pendulum whose motor is too weak to lift it without swinging.

semail expert --task=examples.swing_up:SwingUp --out=swing_up.npz --steps=100000
semail launch --task=examples.swing_up:SwingUp
"""

from pathlib import Path

import jax
import jax.numpy as jnp

from semail_jax import Readings, Task


class SwingUp(Task):
    xml = Path(__file__).with_name("swing_up.xml")
    expert = "swing_up.npz"  # relative to the working folder
    episode_steps = 400
    practice_steps = 200

    def reward(self, readings: Readings) -> jax.Array:
        """From 0 when it hangs to 1 when it stands. It trains the expert and scores policies."""
        return (1 + jnp.cos(readings.qpos[0])) / 2
