"""Compiles the step that an on-policy agent takes on a cycle's own episodes."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from semail_jax.agents.base import OnPolicy, Rollouts
from semail_jax.data.episode import Episode
from semail_jax.training import devices


class Reinforcer:
    def __init__(self, agent: OnPolicy) -> None:
        self._steps = {
            True: devices.on_every_device(lambda state, own, _: agent.calibrate(state, own)),
            False: devices.on_every_device(lambda state, own, _: agent.reinforce(state, own)),
        }

    def __call__(
        self, state: Any, episodes: Sequence[Episode], at_random: bool
    ) -> tuple[Any, dict[str, float]]:
        """Uses up `state`. Episodes played at random set scales; the agent's own improve it."""

        def shares(name: str) -> Any:
            field = np.stack([getattr(episode, name) for episode in episodes])
            return field.reshape(jax.local_device_count(), -1, *field.shape[1:])

        state, metrics = self._steps[at_random](
            state, Rollouts(*map(shares, Rollouts._fields)), None
        )
        return state, jax.tree.map(float, metrics)
