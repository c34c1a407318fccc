"""Algorithm 1's outer loop, one cycle at a time: collect episodes, and learn from replay."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.agents import make_agent
from semail_jax.agents.base import Metrics, OnPolicy
from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.data.replay import Replay
from semail_jax.envs.registry import any_task
from semail_jax.errors import UserError
from semail_jax.keys import Stream, stream_key
from semail_jax.training import checkpoints, devices
from semail_jax.training.checkpoints import Progress
from semail_jax.training.inputs import Inputs
from semail_jax.training.learner import Learner
from semail_jax.training.players import Player
from semail_jax.training.recording import demonstration_sizes, demonstrations
from semail_jax.training.reinforcer import Reinforcer
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.shards import ShardedReplay
from semail_jax.training.simulators import make_collector

logger = logging.getLogger(__name__)


class Trainer:
    """Picks up from the folder's newest checkpoint, if it has one."""

    def __init__(self, config: Config, inputs: Inputs, folder: RunFolder) -> None:
        self._config, self._inputs, self._folder = config, inputs, folder
        self.agent = make_agent(config)
        self.collector = make_collector(config, self.agent)
        self._learner = Learner(self.agent, config)
        self.state: Any
        restored = checkpoints.restore(folder, self.agent)
        self.state, self.progress = restored or (self._learner.initial_state(), Progress())

        self._reinforcer = Reinforcer(self.agent) if isinstance(self.agent, OnPolicy) else None

        self._replay = replay = ShardedReplay(config).allocate()
        self._demos, *self._priors = self._demonstrations()
        size = replay.bytes_per_device / 1e9
        logger.info("Replay holds %d episodes in %.2f GB a device.", replay.capacity, size)
        if (total := self.progress.episodes) and replay.outlasts_a_cycle:
            self._load(range(max(total, replay.rings))[-replay.capacity :], total)

    def cycle(self, on_update: Callable[[float], object]) -> dict[str, float]:
        """Returns the cycle's metrics. `on_update` hears how many steps each call stands for."""
        train, before, started = self._config.train, self.progress, time.monotonic()
        player, count = self._next_episodes()
        numbers = self._replay.own(range(before.episodes, before.episodes + count))
        updates = range(before.updates, before.updates + count * train.updates_per_episode)
        steps_per_update = train.episode_steps / train.updates_per_episode

        def learn() -> tuple[dict[str, float], float]:
            began = time.monotonic()
            metrics = self._learn(updates, lambda done: on_update(done * steps_per_update))
            return metrics, time.monotonic() - began

        if train.learn_while_playing and before.cycles:
            state = _copied(self.state)  # the updates use theirs up
            episodes, (metrics, seconds) = devices.side_by_side(
                lambda: self._practise(player, state, numbers), learn
            )
            self._store(numbers, episodes, before.episodes + count)
        else:
            episodes = self._practise(player, self.state, numbers)
            self._store(numbers, episodes, before.episodes + count)
            metrics, seconds = learn()
        if self._reinforcer:
            self.state, more = self._reinforcer(self.state, episodes, player == Player.RANDOM)
            metrics |= more

        actions = int(devices.from_each_host(sum(len(one.image) - 1 for one in episodes)).sum())
        steps = before.env_steps + actions * self._config.env.action_repeat
        self.progress = Progress(before.cycles + 1, before.episodes + count, steps, updates.stop)
        rewards = sum(float(np.sum(one.reward)) for one in episodes if one.reward is not None)
        return {
            "updates": updates.stop,
            "train/return": float(devices.from_each_host(rewards).sum()) / count,
            **{f"train/{name}": value for name, value in metrics.items()},
            "time/collect_seconds": time.monotonic() - started - seconds,
            "time/seconds_per_update": seconds / len(updates),
        }

    def _next_episodes(self) -> tuple[Player, int]:
        if self.progress.cycles:
            return Player.EXPLORING_AGENT, self._config.train.episodes_per_cycle
        return Player.RANDOM, self._config.train.prefill_episodes

    def _demonstrations(self) -> list[Replay]:
        """The update compiles while they are recorded, since it needs only their shapes."""
        config, train, margins = self._config, self._config.train, self._replay.margins
        action_dim = any_task(config.task).action_dim
        stores = [
            devices.replicate(Replay.empty((count,), rows + sum(margins), action_dim))
            for count, rows in demonstration_sizes(config, self._inputs)
        ]
        if self.progress.env_steps < config.steps:
            count = min(
                train.updates_per_call, self._next_episodes()[1] * train.updates_per_episode
            )
            self._learner.prepare(self.state, self._replay.arrays, stores[0], count, stores[1:])
        recorded = demonstrations(config, self._inputs, self.collector, self.state)
        return [
            store.filled([margins.around(one) for one in episodes])
            for store, episodes in zip(stores, recorded, strict=True)
        ]

    def _practise(self, player: Player, state: Any, numbers: Sequence[int]) -> list[Episode]:
        """Also writes the episodes to the run's folder, if a later cycle will need them."""
        if not numbers:  # more hosts than episodes
            return []
        background, steps = self._inputs.background, self._config.train.episode_steps
        key = stream_key(self._config.seed, Stream.COLLECTION)
        played = self.collector.collect(player, state, background, key, numbers, steps)
        episodes = self.collector.episodes(played)
        if self._replay.outlasts_a_cycle:
            with ThreadPoolExecutor() as pool:
                list(pool.map(self._folder.write_episode, numbers, episodes))
        return episodes

    def _store(self, numbers: Sequence[int], episodes: Sequence[Episode], total: int) -> None:
        for number, episode in zip(numbers, episodes, strict=True):
            self._replay.add(number, episode)
        if spare := range(total, self._replay.rings):
            devices.wait_for_hosts()
            self._load(spare, total)

    def _load(self, numbers: range, total: int) -> None:
        """While there are fewer episodes than rings, the spare rings hold copies."""
        for number in self._replay.own(numbers):
            self._replay.add(number, self._folder.read_episode(number % total))

    def _learn(self, updates: range, on_call: Callable[[int], object]) -> dict[str, float]:
        per_call = self._config.train.updates_per_call
        calls: list[Metrics] = []
        for first in range(0, len(updates), per_call):
            numbers = updates[first : first + per_call]
            self.state, metrics = self._learner.update(
                self.state, self._replay.arrays, self._demos, numbers, self._priors
            )
            jax.block_until_ready(calls[-1:])  # one call stays queued, and the progress bar honest
            calls.append(metrics)
            on_call(len(numbers))
        values = jax.tree.map(lambda *parts: np.concatenate(parts), *jax.device_get(calls))
        sound = np.isfinite(list(values.values())).all(0) & (values["skipped"] == 0)
        if sound.mean() < 0.5 or not _is_finite(self.state):
            raise UserError(
                f"Training diverged by update {updates.stop}; earlier checkpoints are intact. "
                "Start a new run with lower learning rates."
            )
        means = {name: float(value[sound].mean()) for name, value in values.items()}
        return means | {"skipped": float(1 - sound.mean())}


@jax.jit
def _copied(state: Any) -> Any:
    return jax.tree.map(jnp.copy, state)


@jax.jit
def _is_finite(state: Any) -> jax.Array:
    return jnp.stack([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(state)]).all()
