"""Compiles the step that an on-policy agent takes on a cycle's own episodes."""

from typing import Any

import jax

from semail_jax.agents.base import OnPolicy, Rollouts
from semail_jax.envs.env import PixelEnv
from semail_jax.envs.rollout import Step
from semail_jax.training import devices


class Reinforcer:
    def __init__(self, agent: OnPolicy, env: PixelEnv) -> None:
        self._agent, self._env = agent, env
        self._steps = {
            True: devices.on_every_device(self._calibrate),
            False: devices.on_every_device(self._reinforce),
        }

    def __call__(self, state: Any, played: Step, at_random: bool) -> tuple[Any, dict[str, float]]:
        """Uses up `state`. Episodes played at random set scales; the agent's own improve it."""
        shares = jax.tree.map(
            lambda field: field.reshape(jax.local_device_count(), -1, *field.shape[1:]), played
        )
        state, metrics = self._steps[at_random](state, shares, None)
        return state, jax.tree.map(float, metrics)

    def _calibrate(self, state: Any, played: Step, _: None) -> tuple:
        return self._agent.calibrate(state, self._rollouts(played))

    def _reinforce(self, state: Any, played: Step, _: None) -> tuple:
        return self._agent.reinforce(state, self._rollouts(played))

    def _rollouts(self, played: Step) -> Rollouts:
        observation = jax.vmap(jax.vmap(self._env.observe))(played.state)
        return Rollouts(played.image, played.action, observation)
