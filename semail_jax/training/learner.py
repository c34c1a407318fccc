"""Compiles an agent's update: several steps a call, on all devices, sampling on device."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from semail_jax.agents.base import DEVICES, Agent, Metrics
from semail_jax.config import Config
from semail_jax.data.replay import Replay, sample_batch
from semail_jax.keys import Stream, stream_key
from semail_jax.training import devices

# Initialisers run once, and optimising them takes far longer than running them.
UNOPTIMISED = {"xla_backend_optimization_level": 0}


class Learner:
    def __init__(self, agent: Agent, config: Config) -> None:
        self._agent = agent
        self._config = config
        self._compiled = devices.on_every_device(self._updates)
        self._prepared: Future | None = None

    def initial_state(self) -> Any:
        def init(key: jax.Array) -> Any:
            # A weak type would turn strong in training, and every program would compile again.
            return jax.tree.map(lambda leaf: leaf.astype(leaf.dtype), self._agent.init(key))

        key = stream_key(self._config.seed, Stream.INIT)
        return devices.replicate(jax.jit(init, compiler_options=UNOPTIMISED)(key))

    def prepare(
        self, state: Any, replay: Replay, demos: Replay, count: int, priors: Sequence[Replay]
    ) -> None:
        """Starts to compile `count` updates for arrays of these shapes, and returns at once."""
        if jax.process_count() > 1:  # `pmap` then needs the arrays themselves
            return
        state, replay, demos, priors = jax.tree.map(
            lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=leaf.sharding),
            (state, replay, demos, priors),
        )
        common, thread = self._common(demos, priors, range(count)), ThreadPoolExecutor(1)
        self._prepared = thread.submit(
            lambda: self._compiled.lower(state, replay, common).compile()
        )
        thread.shutdown(wait=False)

    def update(
        self,
        state: Any,
        replay: Replay,
        demos: Replay,
        numbers: range,
        priors: Sequence[Replay] = (),
    ) -> tuple[Any, Metrics]:
        """Makes the updates with these numbers in one call, using up `state`.

        `replay` is [local devices, rings, slots, ...]. Each metric has one value an update.
        """
        if self._prepared:
            self._prepared.result()
            self._prepared = None
        return self._compiled(state, replay, self._common(demos, priors, numbers))

    def _common(self, demos: Replay, priors: Sequence[Replay], numbers: range) -> tuple:
        return demos, priors, np.int32(self._config.seed), np.array(numbers, np.int32)

    def _updates(self, state: Any, rings: Replay, common: tuple) -> tuple[Any, Metrics]:
        demos, priors, seed, numbers = common
        train, key = self._config.train, stream_key(seed, Stream.UPDATE)
        demo_share = None
        if self._agent.demos_in_replay:
            own = jax.lax.psum(rings.window_counts(train.window).sum(), DEVICES)
            shown = demos.window_counts(train.window).sum()
            demo_share = shown / (own + shown)

        def step(state: Any, number: jax.Array) -> tuple[Any, Metrics]:
            keys = devices.own_rows(jax.random.split(jax.random.fold_in(key, number), train.batch))
            batch = sample_batch(
                rings, demos, keys, train.window, demo_share, train.earliness, priors
            )
            return self._agent.update(state, batch)

        return jax.lax.scan(step, state, numbers)
