"""The one place where training meets the simulator."""

import enum
import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.envs import rollout
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.env import make_env
from semail_jax.envs.rollout import Playing, Step
from semail_jax.experts.policy import shipped_expert
from semail_jax.keys import Stream, numbered_keys, stream_key
from semail_jax.training import devices


class Player(enum.IntEnum):
    RANDOM = 0
    EXPERT = 1
    EXPLORING_AGENT = 2
    AGENT = 3


class Collector:
    """Plays `train.envs` episodes at once.

    MJX compiles slowly, so all players and both episode lengths share one program.
    """

    def __init__(self, config: Config, agent: Agent | None = None) -> None:
        self.env = make_env(config.task, config.env)
        self._envs = devices.own_share(config.train.envs)  # spare episodes are dropped
        self._expert = shipped_expert(config.task)
        self._agent = agent
        self._stretch = math.gcd(config.env.episode_steps, config.train.episode_steps)
        memory = None if agent is None else agent.initial_memory(self._envs)
        self._begin = devices.over_rows(functools.partial(rollout.begin, self.env, memory))
        self._continue = devices.over_rows(self._play_stretch)

    def collect(
        self,
        player: Player,
        state: Any,
        background: np.ndarray | None,
        key: jax.Array,
        numbers: Sequence[int],
        steps: int | None = None,
    ) -> Step:
        """Plays and fetches the episodes with these numbers in `key`'s stream.

        They last `steps` simulator steps, by default the task's whole episode.
        """
        frames, batches = devices.replicate(background), []
        for first in range(0, len(numbers), self._envs):
            keys = numbered_keys(key, np.resize(numbers[first:], self._envs).tolist())
            playing = self._begin(frames, devices.split_rows(keys))
            rows = [jax.tree.map(lambda field: np.asarray(field)[:, None], playing.step)]
            for _ in range((steps or self.env.config.episode_steps) // self._stretch):
                playing, stretch = self._continue(int(player), state, playing, frames)
                rows.append(stretch)
            batches.append(jax.tree.map(lambda *parts: np.concatenate(parts, 1), *rows))
        return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(numbers)], *batches)

    def episodes(self, played: Step) -> list[Episode]:
        repeat = self.env.config.action_repeat
        rows = zip(*jax.device_get((played.image, played.action, played.reward)), strict=True)
        return [Episode(image, action, reward, False, repeat) for image, action, reward in rows]

    def _play_stretch(
        self, player: jax.Array, state: Any, playing: Playing, background: jax.Array | None
    ) -> tuple[Playing, Step]:
        env, agent = self.env, self._agent

        def policy(memory: Any, step: Step, keys: jax.Array) -> tuple[Any, jax.Array]:
            uniform = functools.partial(jax.random.uniform, shape=(env.action_dim,), minval=-1)
            expert = self._expert(jax.vmap(env.observe)(step.state))
            scripted = jnp.where(player == Player.RANDOM, jax.vmap(uniform)(keys), expert)
            if agent is None:
                return memory, scripted
            explore = player == Player.EXPLORING_AGENT
            memory, learned = agent.act(state, memory, step.image, step.action, keys, explore)
            return memory, jnp.where(explore | (player == Player.AGENT), learned, scripted)

        steps = self._stretch // env.config.action_repeat
        return rollout.play(env, policy, playing, background, steps)


def record_demos(config: Config, player: Player) -> list[Episode]:
    """For the expert, the episodes that a run with these settings would record for itself."""
    background = load_background(config.videos, config.env.grey_video)
    collector, key = Collector(config), stream_key(config.seed, Stream.DEMONSTRATION)
    numbers = range(config.train.demonstrations)
    return collector.episodes(collector.collect(player, None, background, key, numbers))
