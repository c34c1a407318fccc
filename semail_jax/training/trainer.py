"""Algorithm 1's outer loop, one cycle at a time: collect episodes, then learn from replay."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from semail_jax.agents import make_agent
from semail_jax.agents.base import Metrics
from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.data.replay import Replay
from semail_jax.errors import UserError
from semail_jax.keys import Stream, stream_key
from semail_jax.training import checkpoints, devices
from semail_jax.training.checkpoints import Progress
from semail_jax.training.collector import Collector, Player
from semail_jax.training.inputs import Inputs
from semail_jax.training.learner import Learner
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.shards import ShardedReplay

WRITERS = 4

logger = logging.getLogger(__name__)


class Trainer:
    """Picks up from the folder's newest checkpoint, if it has one."""

    def __init__(self, config: Config, inputs: Inputs, folder: RunFolder) -> None:
        self._config, self._inputs, self._folder = config, inputs, folder
        self.agent = make_agent(config)
        self.collector = Collector(config, self.agent)
        self._learner = Learner(self.agent, config)
        self.state: Any
        restored = checkpoints.restore(folder, self.agent)
        self.state, self.progress = restored or (self._learner.initial_state(), Progress())

        demos = inputs.demos or self._play(
            Player.EXPERT,
            inputs.demo_background,
            Stream.DEMONSTRATION,
            range(config.train.demonstrations),
        )
        self._demos = devices.replicate(Replay.of(demos))
        self._replay = replay = ShardedReplay(config, self.collector.env.action_dim).allocate()
        size = replay.bytes_per_device / 1e9
        logger.info("Replay holds %d episodes in %.2f GB a device.", replay.capacity, size)
        if self.progress.episodes:
            self._load(range(max(self.progress.episodes, replay.rings))[-replay.capacity :])

    def cycle(self, on_update: Callable[[float], object]) -> dict[str, float]:
        """Returns the cycle's metrics. `on_update` hears how many steps each call stands for."""
        train, before = self._config.train, self.progress
        player, count = Player.EXPLORING_AGENT, train.episodes_per_cycle
        if not before.cycles:
            player, count = Player.RANDOM, train.prefill_episodes
        self.progress = after = Progress(
            before.cycles + 1,
            before.episodes + count,
            before.env_steps + count * train.episode_steps,
            before.updates + count * train.updates_per_episode,
        )

        started = time.monotonic()
        numbers = self._replay.own(range(before.episodes, after.episodes))
        episodes = self._play(
            player, self._inputs.background, Stream.COLLECTION, numbers, train.episode_steps
        )
        with ThreadPoolExecutor(WRITERS) as pool:  # compressing goes on behind the updates
            written = pool.map(self._folder.write_episode, numbers, episodes)
            for number, episode in zip(numbers, episodes, strict=True):
                self._replay.add(number, episode)
            if spare := range(after.episodes, self._replay.rings):
                list(written)
                devices.wait_for_hosts()
                self._load(spare)
            collected = time.monotonic()

            updates = range(before.updates, after.updates)
            steps_per_update = (after.env_steps - before.env_steps) / len(updates)
            metrics = self._learn(updates, lambda done: on_update(done * steps_per_update))
            list(written)  # raises what the writers did
        rewards = float(np.array([episode.reward for episode in episodes]).sum())
        return {
            "updates": after.updates,
            "train/return": devices.sum_over_hosts(rewards) / count,
            **{f"train/{name}": value for name, value in metrics.items()},
            "time/collect_seconds": collected - started,
            "time/seconds_per_update": (time.monotonic() - collected) / len(updates),
        }

    def _load(self, numbers: range) -> None:
        """While there are fewer episodes than rings, the spare rings hold copies."""
        for number in self._replay.own(numbers):
            self._replay.add(number, self._folder.read_episode(number % self.progress.episodes))

    def _play(
        self,
        player: Player,
        background: np.ndarray | None,
        stream: Stream,
        numbers: Sequence[int],
        steps: int | None = None,
    ) -> list[Episode]:
        if not numbers:  # more hosts than episodes
            return []
        key = stream_key(self._config.seed, stream)
        played = self.collector.collect(player, self.state, background, key, numbers, steps)
        return self.collector.episodes(played)

    def _learn(self, updates: range, on_call: Callable[[int], object]) -> dict[str, float]:
        per_call = self._config.train.updates_per_call
        calls: list[Metrics] = []
        for first in range(0, len(updates), per_call):
            numbers = updates[first : first + per_call]
            self.state, metrics = self._learner.update(
                self.state, self._replay.arrays, self._demos, numbers
            )
            jax.block_until_ready(calls[-1:])  # one call stays queued, and the progress bar honest
            calls.append(metrics)
            on_call(len(numbers))
        means = jax.tree.map(
            lambda *values: float(np.concatenate(values).mean()), *jax.device_get(calls)
        )
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves((means, self.state))):
            raise UserError(
                f"Training diverged by update {updates.stop}; earlier checkpoints are intact. "
                "Start a new run with a lower model.learning_rate."
            )
        return means
