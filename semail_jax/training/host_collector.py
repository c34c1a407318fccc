"""Plays episodes in Gymnasium, with the policy on the device."""

import contextlib
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.envs.host.vector import HostEnvs
from semail_jax.envs.registry import host_task
from semail_jax.envs.rollout import Step
from semail_jax.keys import numbered_keys, split_each
from semail_jax.training import devices
from semail_jax.training.players import Player, Players


class HostCollector:
    silhouette = None

    def __init__(self, config: Config, agent: Agent | None = None) -> None:
        self._config, self._task = config, host_task(config.task)
        self._players = Players(self._task.action_dim, agent)
        self._envs = devices.own_share(config.train.envs)
        self._act = jax.jit(self._choose)
        self.has_expert = self._task.has_expert

    def collect(
        self,
        player: Player,
        state: Any,
        background: np.ndarray | None,
        key: jax.Array,
        numbers: Sequence[int],
        steps: int | None = None,
        drawn: bool = True,
    ) -> Step:
        """As `Collector.collect`. The rows after an episode's end repeat its last, unrewarded."""
        steps = steps or self._config.env.episode_steps
        batches = [
            self._play(player, state, key, numbers[first : first + self._envs], steps, drawn)
            for first in range(0, len(numbers), self._envs)
        ]
        return jax.tree.map(lambda *parts: np.concatenate(parts), *batches)

    def episodes(self, played: Step) -> list[Episode]:
        repeat, lengths = self._config.env.action_repeat, (~played.state.repeated).sum(1)
        fields = played.image, played.action, played.reward, played.state.terminated
        return [
            Episode(image[:rows], action[:rows], reward[:rows], bool(terminated[-1]), repeat)
            for rows, image, action, reward, terminated in zip(lengths, *fields, strict=True)
        ]

    def _play(
        self,
        player: Player,
        state: Any,
        key: jax.Array,
        numbers: Sequence[int],
        steps: int,
        drawn: bool,
    ) -> Step:
        count, repeat = len(numbers), self._config.env.action_repeat
        seed_keys, keys = split_each(numbered_keys(key, numbers), 2)
        seeds = jax.vmap(jax.random.bits)(seed_keys).tolist()
        memory, keys = devices.replicate((self._players.initial_memory(count), keys))
        with contextlib.closing(HostEnvs(self._task, count, steps, repeat, drawn)) as envs:
            images, now = envs.reset(seeds)
            actions = np.zeros((count, self._task.action_dim), np.float32)
            rows = [Step(images, actions, np.zeros(count, np.float32), now)]
            while len(rows) <= steps // repeat and not now.repeated.all():
                memory, keys, chosen = self._act(int(player), state, memory, rows[-1], keys)
                images, rewards, now = envs.step(actions := np.asarray(chosen))
                rows.append(Step(images, actions, rewards, now))
        rows += rows[-1:] * (steps // repeat + 1 - len(rows))
        return jax.tree.map(lambda *fields: np.stack(fields, 1), *rows)

    def _choose(self, player: jax.Array, state: Any, memory: Any, step: Step, keys: Any) -> tuple:
        policy_keys, keys = split_each(keys, 2)
        memory, actions = self._players.act(
            player, state, memory, step.image, step.action, step.state.expert_action, policy_keys
        )
        return memory, keys, actions
