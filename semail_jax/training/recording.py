"""Records the demonstrations that a run is not given."""

import dataclasses

import numpy as np

from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.domains import get_domain
from semail_jax.experts.policy import require_expert
from semail_jax.keys import Stream, stream_key
from semail_jax.training.collector import Collector
from semail_jax.training.players import Player

STREAMS = {Player.EXPERT: Stream.DEMONSTRATION, Player.RANDOM: Stream.PRIOR}


def demo_collector(config: Config, agents_own: Collector | None = None) -> Collector:
    """The agent's own serves where the domains are the same, which saves compiling another."""
    domain = config.demo_domain or config.domain
    if agents_own and get_domain(domain) == get_domain(config.domain):
        return agents_own
    return Collector(dataclasses.replace(config, domain=domain))


def record(
    config: Config,
    collector: Collector,
    player: Player,
    background: np.ndarray | None,
    state: object = None,
) -> list[Episode]:
    key, numbers = stream_key(config.seed, STREAMS[player]), range(config.train.demonstrations)
    return collector.episodes(collector.collect(player, state, background, key, numbers))


def record_demos(config: Config, player: Player) -> list[Episode]:
    """The episodes that a run with these settings would record for itself."""
    if player == Player.EXPERT:
        require_expert(config.task)
    background = load_background(config.videos, config.env.grey_video)
    return record(config, demo_collector(config), player, background)
