"""The one place where training meets the simulator."""

import enum
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.env import EnvState, PixelEnv, make_env
from semail_jax.envs.rollout import Rollout, rollout
from semail_jax.experts.policy import Expert, shipped_expert
from semail_jax.keys import Stream, numbered_keys, stream_key
from semail_jax.training import devices


class Player(enum.IntEnum):
    RANDOM = 0
    EXPERT = 1
    EXPLORING_AGENT = 2
    AGENT = 3


class Collector:
    """Plays `envs` episodes at once. All players share one program, as MJX compiles slowly."""

    def __init__(
        self, env: PixelEnv, expert: Expert, envs: int, agent: Agent | None = None
    ) -> None:
        self.env = env
        self.envs = envs + -envs % jax.local_device_count()  # spare episodes are dropped
        self._expert = expert
        self._agent = agent
        self._compiled = jax.jit(self._rollout)

    def collect(
        self,
        player: Player,
        state: Any,
        background: np.ndarray | jax.Array | None,
        key: jax.Array,
        numbers: range,
    ) -> Rollout:
        """Plays the episodes with these numbers in `key`'s stream, and fetches them."""
        background = devices.replicate(background)
        batches = []
        for first in numbers[:: self.envs]:
            keys = devices.split_rows(numbered_keys(key, first, self.envs))
            batches.append(jax.device_get(self._compiled(int(player), state, background, keys)))
        return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(numbers)], *batches)

    def episodes(self, played: Rollout) -> list[Episode]:
        repeat = self.env.config.action_repeat
        rows = zip(*jax.device_get((played.image, played.action, played.reward)), strict=True)
        return [
            Episode(image, action, reward, action_repeat=repeat) for image, action, reward in rows
        ]

    def _rollout(
        self, player: jax.Array, state: Any, background: jax.Array | None, keys: jax.Array
    ) -> Rollout:
        env, agent = self.env, self._agent

        def policy(
            memory: Any, states: EnvState, images: jax.Array, previous: jax.Array, keys: jax.Array
        ) -> tuple[Any, jax.Array]:
            random = jax.vmap(lambda key: jax.random.uniform(key, (env.action_dim,), minval=-1))(
                keys
            )
            expert = self._expert(jax.vmap(env.observe)(states))
            scripted = jnp.where(player == Player.RANDOM, random, expert)
            if agent is None:
                return memory, scripted
            explore = player == Player.EXPLORING_AGENT
            memory, learned = agent.act(state, memory, images, previous, keys, explore)
            return memory, jnp.where(explore | (player == Player.AGENT), learned, scripted)

        memory = None if agent is None else agent.initial_memory(len(keys))
        return rollout(env, policy, memory, background, keys)


def record_demos(config: Config, player: Player) -> list[Episode]:
    """For the expert, the episodes that a run with these settings would record for itself."""
    background = load_background(config.videos, config.env.grey_video)
    count, env = config.train.demonstrations, make_env(config.task, config.env)
    collector = Collector(env, shipped_expert(config.task), min(count, config.train.envs))
    key = stream_key(config.seed, Stream.DEMONSTRATION)
    return collector.episodes(collector.collect(player, None, background, key, range(count)))
