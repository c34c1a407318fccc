"""Scores a policy on fresh episodes, and its mask against the true silhouette."""

from typing import Any, NamedTuple

import jax
import numpy as np

from semail_jax.agents.base import Agent, Separation
from semail_jax.data.replay import Windows
from semail_jax.envs.rollout import Step
from semail_jax.keys import Stream, numbered_keys, stream_key
from semail_jax.training.collector import Collector, Player

MASK_WINDOWS = 32  # spread over the episodes, and over time


class Evaluation(NamedTuple):
    scores: dict[str, float | None]
    played: Step
    frames: np.ndarray  # the observations that `separation` explains
    separation: Separation


class Evaluator:
    """The agent, the expert and the random policy all start from the same states."""

    def __init__(
        self, collector: Collector, agent: Agent, window: int, episodes: int, seed: int
    ) -> None:
        self._collector = collector
        self._window = window
        self._episodes = range(episodes)
        self._key = stream_key(seed, Stream.EVALUATION)
        self._separate = jax.jit(agent.separate)
        self._silhouette = jax.jit(jax.vmap(jax.vmap(collector.env.silhouette)))
        self._references: dict[Player, float] = {}

    def __call__(self, state: Any, background: np.ndarray | None) -> Evaluation:
        def play(player: Player) -> Step:
            return self._collector.collect(player, state, background, self._key, self._episodes)

        for player in {Player.EXPERT, Player.RANDOM} - set(self._references):
            self._references[player] = float(play(player).reward.sum(1).mean())
        expert, random = self._references[Player.EXPERT], self._references[Player.RANDOM]
        played = play(Player.AGENT)
        returns = played.reward.sum(1)

        cut = self._windows(played)
        keys = numbered_keys(self._key, range(MASK_WINDOWS))
        separation = jax.device_get(self._separate(state, Windows(cut.image, cut.action), keys))
        shown = jax.tree.map(lambda field: field[:, separation.times], cut)
        iou = None
        if separation.mask is not None:
            iou = mask_iou(separation.mask[..., 0], *jax.device_get(self._silhouette(shown.state)))

        mean = float(returns.mean())
        scores = {
            "mask_iou": iou,
            "return_mean": mean,
            "return_std": float(returns.std()),
            "expert_return": expert,
            "random_return": random,
            "normalized_return": (mean - random) / (expert - random) if expert > random else None,
        }
        return Evaluation(scores, played, shown.image, separation)

    def _windows(self, played: Step) -> Step:
        episodes, rows = played.reward.shape
        starts = np.linspace(0, rows - self._window, MASK_WINDOWS).astype(int)
        times = starts[:, None] + np.arange(self._window)
        chosen = np.arange(MASK_WINDOWS)[:, None] % episodes
        return jax.tree.map(lambda field: field[chosen, times], played)


def mask_iou(mask: np.ndarray, silhouette: np.ndarray, floor: np.ndarray) -> float:
    """The floor is left out: it moves with the agent, so either branch may claim it."""
    claimed = (mask > 0.5) & ~floor
    return float((claimed & silhouette).sum() / max((claimed | silhouette).sum(), 1))
