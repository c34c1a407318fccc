"""Plays episodes whose physics steps in C MuJoCo. Pictures and the policy stay on the device."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.envs.env import EnvState
from semail_jax.envs.native import NativePhysics, Poses, latest
from semail_jax.envs.rollout import Step
from semail_jax.envs.tasks import Readings
from semail_jax.keys import split_each
from semail_jax.training import devices
from semail_jax.training.collector import Collector, Order


class NativeCollector(Collector):
    """An episode starts as it would in MJX, and draws the same noise."""

    def __init__(self, config: Config, agent: Agent | None = None) -> None:
        super().__init__(config, agent)
        self._physics = NativePhysics(self.env.task, self._envs, config.env.action_repeat)
        self._start = devices.over_rows(self._start_episodes)
        self._respond = devices.over_rows(self._draw_and_act)

    def _play_batch(self, order: Order, keys: jax.Array) -> Step:
        start, inner = self._start(keys)
        start = jax.device_get(start)
        moment, frame = self._physics.reset(start.physics), start.frame
        action = np.zeros((self._envs, self.env.action_dim), np.float32)
        choices = devices.replicate((np.int32(order.player), order.drawn))
        rows: list[Step] = []
        for remaining in reversed(range(1 + order.steps // self.env.config.action_repeat)):
            seen = moment.poses, moment.readings, frame, action
            inner, outputs = self._respond(*choices, order.state, order.background, inner, *seen)
            image, reward, chosen = jax.device_get(outputs)
            reward = reward if rows else np.zeros_like(reward)
            rows.append(Step(image, action, reward, EnvState(moment.state, frame)))
            if remaining:
                moment, frame, action = self._physics.step(chosen), frame + 1, chosen
        return jax.tree.map(lambda *fields: np.stack(fields, 1), *rows)

    def _start_episodes(self, keys: jax.Array) -> tuple[EnvState, tuple]:
        reset_keys, keys = split_each(keys, 2)
        memory = self._players.initial_memory(self._envs)
        return jax.vmap(self.env.start)(reset_keys), (memory, keys)

    def _draw_and_act(
        self,
        player: jax.Array,
        drawn: jax.Array,
        state: Any,
        background: jax.Array | None,
        inner: tuple,
        poses: Poses,
        readings: Readings,
        frame: jax.Array,
        previous: jax.Array,
    ) -> tuple[tuple, tuple[jax.Array, ...]]:
        memory, keys = inner
        policy_keys, keys = split_each(keys, 2)
        image = jax.lax.cond(
            drawn,
            lambda: jax.vmap(self.env.draw, (0, 0, None))(poses, frame, background),
            lambda: jnp.zeros((self._envs, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8),
        )
        reward = jax.vmap(jax.vmap(self.env.task.reward))(readings).sum(1)
        observed = jax.vmap(self.env.task.observe)(latest(readings))
        memory, action = self._act(player, state, memory, observed, image, previous, policy_keys)
        return (memory, keys), (image, reward, action)
