"""Plays episodes in dm_control, to see whether a policy survives leaving our simulator."""

import contextlib
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.envs.dm_control import DmControlEnv
from semail_jax.envs.env import EnvState
from semail_jax.envs.rollout import Step
from semail_jax.training.collector import Collector, Order


class DmControlCollector(Collector):
    def __init__(self, config: Config, agent: Agent | None) -> None:
        super().__init__(config, agent)
        self._task = config.task
        self._decide = jax.jit(self._choose)

    def _play(self, order: Order, key: jax.Array, numbers: Sequence[int]) -> Step:
        with contextlib.closing(DmControlEnv(self._task, self.env)) as simulator:
            keys = (jax.random.fold_in(key, number) for number in numbers)
            episodes = [self._episode(simulator, order, key) for key in keys]
        return jax.tree.map(lambda *fields: np.concatenate(fields), *episodes)

    def _episode(self, simulator: DmControlEnv, order: Order, key: jax.Array) -> Step:
        player, state, background, steps, drawn = order
        memory = self._players.initial_memory(1)
        reset_key, *keys = jax.random.split(key, 1 + steps // self.env.config.action_repeat)
        seed, first_frame = jax.random.randint(reset_key, (2,), 0, 2**30).tolist()

        def row(action: np.ndarray, reward: float, frame: int) -> Step:
            image = np.zeros((IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)
            if drawn:
                backdrop = self.env.domain.backdrop
                if background is not None:
                    backdrop = background[frame % len(background)]
                image = simulator.image(backdrop)
            fields: tuple = (image, action, reward, EnvState(simulator.state, jnp.int32(frame)))
            return jax.tree.map(lambda field: np.asarray(field)[None], Step(*fields))

        simulator.reset(seed)
        rows = [row(np.zeros(self.env.action_dim, np.float32), 0.0, first_frame)]
        for frame, step_key in enumerate(keys, first_frame + 1):
            memory, actions = self._decide(int(player), state, memory, rows[-1], step_key[None])
            action = np.asarray(actions)[0]
            rows.append(row(action, simulator.step(action), frame))
        return jax.tree.map(lambda *fields: np.stack(fields, 1), *rows)
