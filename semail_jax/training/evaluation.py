"""Scores a policy on fresh episodes, and its mask against the true silhouette."""

from typing import Any, NamedTuple

import jax
import numpy as np

from semail_jax.agents.base import Agent, Separating, Separation
from semail_jax.data.replay import Windows
from semail_jax.envs.rollout import Step
from semail_jax.keys import Stream, numbered_keys, stream_key
from semail_jax.training.players import Player
from semail_jax.training.simulators import AnyCollector

MASK_WINDOWS = 32  # spread over the episodes, and over time


class Separated(NamedTuple):
    frames: np.ndarray  # the observations that `separation` explains
    separation: Separation
    mask_iou: float | None


class Evaluation(NamedTuple):
    scores: dict[str, float | None]
    played: Step
    separated: Separated | None


class Evaluator:
    """The agent, the expert and the random policy all start from the same states."""

    def __init__(
        self, collector: AnyCollector, agent: Agent, window: int, episodes: int, seed: int
    ) -> None:
        self._collector = collector
        self._window = window
        self._episodes = range(episodes)
        self._key = stream_key(seed, Stream.EVALUATION)
        self._separate = jax.jit(agent.separate) if isinstance(agent, Separating) else None
        self._references: dict[Player, float] = {}

    def __call__(self, state: Any, background: np.ndarray | None) -> Evaluation:
        def play(player: Player) -> Step:
            drawn = player == Player.AGENT  # the references are blind
            return self._collector.collect(
                player, state, background, self._key, self._episodes, drawn=drawn
            )

        if not self._references:
            for player in [Player.RANDOM] + [Player.EXPERT] * self._collector.has_expert:
                self._references[player] = float(play(player).reward.sum(1).mean())
        expert, random = self._references.get(Player.EXPERT), self._references[Player.RANDOM]
        played = play(Player.AGENT)
        returns, separated = played.reward.sum(1), self._separated(state, played)
        mean, normalised = float(returns.mean()), None
        if expert is not None and expert > random:
            normalised = (mean - random) / (expert - random)
        scores = {
            "mask_iou": separated.mask_iou if separated else None,
            "return_mean": mean,
            "return_std": float(returns.std()),
            "expert_return": expert,
            "random_return": random,
            "normalized_return": normalised,
        }
        return Evaluation(scores, played, separated)

    def _separated(self, state: Any, played: Step) -> Separated | None:
        if self._separate is None:
            return None
        cut, keys = self._windows(played), numbered_keys(self._key, range(MASK_WINDOWS))
        separation = jax.device_get(self._separate(state, Windows(cut.image, cut.action), keys))
        shown = jax.tree.map(lambda field: field[:, separation.times], cut)
        iou, silhouette = None, self._collector.silhouette
        if separation.mask is not None and silhouette is not None:
            iou = mask_iou(separation.mask[..., 0], *jax.device_get(silhouette(shown.state)))
        return Separated(shown.image, separation, iou)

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
