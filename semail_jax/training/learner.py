"""Compiles an agent's update: several steps a call, on all devices, sampling on device."""

from typing import Any

import jax
import numpy as np

from semail_jax.agents.base import Agent, Metrics
from semail_jax.config import Config
from semail_jax.data.replay import Replay, sample_batch
from semail_jax.keys import Stream, stream_key
from semail_jax.training import devices


class Learner:
    def __init__(self, agent: Agent, config: Config) -> None:
        self._agent = agent
        self._train = config.train
        self._key = stream_key(config.seed, Stream.UPDATE)
        self._compiled = devices.on_every_device(self._updates)

    def update(
        self, state: Any, replay: Replay, demos: Replay, numbers: range
    ) -> tuple[Any, Metrics]:
        """Makes the updates with these numbers in one call, using up `state`.

        Each metric has one value an update.
        """
        return self._compiled(state, replay, demos, self._key, np.array(numbers, np.int32))

    def _updates(
        self, state: Any, replay: Replay, demos: Replay, key: jax.Array, numbers: jax.Array
    ) -> tuple[Any, Metrics]:
        def step(state: Any, number: jax.Array) -> tuple[Any, Metrics]:
            keys = devices.own_rows(
                jax.random.split(jax.random.fold_in(key, number), self._train.batch)
            )
            batch = sample_batch(
                replay, demos, keys, self._train.window, self._agent.demos_in_replay
            )
            return self._agent.update(state, batch)

        return jax.lax.scan(step, state, numbers)
