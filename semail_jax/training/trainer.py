"""Algorithm 1's outer loop, one cycle at a time: collect episodes, then learn from replay."""

import logging
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from semail_jax.agents import make_agent
from semail_jax.agents.base import Metrics
from semail_jax.config import Config
from semail_jax.data.demos import summarise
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

logger = logging.getLogger(__name__)


class Trainer:
    """Picks up from the folder's newest checkpoint, if it has one."""

    def __init__(self, config: Config, inputs: Inputs, folder: RunFolder) -> None:
        self._config, self._inputs, self._folder = config, inputs, folder
        self.agent = make_agent(config)
        self.collector = Collector(config, self.agent)
        self._learner = Learner(self.agent, config)
        self.state: Any
        self.state, self.progress = checkpoints.restore(folder, self.agent) or self._start()

        train = config.train
        demos = inputs.demos or self._play(
            Player.EXPERT, inputs.demo_background, Stream.DEMONSTRATION, range(train.demonstrations)
        )
        self._demos = devices.replicate(Replay.of(demos))
        capacity, rows = train.replay_episodes, train.episode_steps // config.env.action_repeat + 1
        self._replay = devices.replicate(Replay.empty(capacity, rows, like=demos[0]))
        logger.info(
            "Replay holds %d episodes in %.2f GB.", capacity, self._replay.image.nbytes / 1e9
        )
        for number in range(self.progress.episodes)[-capacity:]:
            self._replay = self._replay.add(number, folder.read_episode(number))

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
        numbers = range(before.episodes, after.episodes)
        episodes = self._play(
            player, self._inputs.background, Stream.COLLECTION, numbers, train.episode_steps
        )
        for number, episode in zip(numbers, episodes, strict=True):
            self._folder.write_episode(number, episode)
            self._replay = self._replay.add(number, episode)
        collected = time.monotonic()

        updates = range(before.updates, after.updates)
        steps_per_update = (after.env_steps - before.env_steps) / len(updates)
        metrics = self._learn(updates, lambda done: on_update(done * steps_per_update))
        return {
            "updates": after.updates,
            "train/return": summarise(episodes)["return_mean"],
            **{f"train/{name}": value for name, value in metrics.items()},
            "time/collect_seconds": collected - started,
            "time/seconds_per_update": (time.monotonic() - collected) / len(updates),
        }

    def _start(self) -> tuple[Any, Progress]:
        state = jax.jit(self.agent.init)(stream_key(self._config.seed, Stream.INIT))
        return devices.replicate(state), Progress()

    def _play(
        self,
        player: Player,
        background: np.ndarray | None,
        stream: Stream,
        numbers: range,
        steps: int | None = None,
    ) -> list[Episode]:
        key = stream_key(self._config.seed, stream)
        played = self.collector.collect(player, self.state, background, key, numbers, steps)
        return self.collector.episodes(played)

    def _learn(self, updates: range, on_call: Callable[[int], object]) -> dict[str, float]:
        per_call = self._config.train.updates_per_call
        calls: list[Metrics] = []
        for first in range(0, len(updates), per_call):
            numbers = updates[first : first + per_call]
            self.state, metrics = self._learner.update(
                self.state, self._replay, self._demos, numbers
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
