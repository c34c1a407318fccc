"""Records the demonstrations that a run is not given."""

import dataclasses
from typing import Any

from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.domains import get_domain
from semail_jax.keys import Stream, stream_key
from semail_jax.training.inputs import Inputs, prior_count, require_expert
from semail_jax.training.players import Player
from semail_jax.training.simulators import AnyCollector, make_collector

STREAMS = {Player.EXPERT: Stream.DEMONSTRATION, Player.RANDOM: Stream.PRIOR}


def demonstrations(
    config: Config, inputs: Inputs, own: AnyCollector, state: Any
) -> list[list[Episode]]:
    """The expert's episodes, and then those of `Batch.priors`. `own` is the agent's collector."""
    same_look = get_domain(config.demo_domain or config.domain) == get_domain(config.domain)
    collector = own if same_look else _expert_collector(config)  # another must be compiled

    def as_expert(player: Player) -> list[Episode]:
        return _record(config, collector, player, STREAMS[player], inputs.demo_background, state)

    sets = [inputs.demos or as_expert(Player.EXPERT)]
    if prior_count(config) >= 1:
        sets.append(inputs.prior or as_expert(Player.RANDOM))
    if prior_count(config) >= 2:
        sets.append(_record(config, own, Player.RANDOM, Stream.OWN_PRIOR, inputs.background, state))
    return sets


def record_demos(config: Config, player: Player) -> list[Episode]:
    """The episodes that a run with these settings would record for itself."""
    if player == Player.EXPERT:
        require_expert(config.task)
    background = load_background(config.videos, config.env.grey_video)
    return _record(config, _expert_collector(config), player, STREAMS[player], background, None)


def _expert_collector(config: Config) -> AnyCollector:
    return make_collector(dataclasses.replace(config, domain=config.demo_domain or config.domain))


def _record(
    config: Config,
    collector: AnyCollector,
    player: Player,
    stream: Stream,
    background: Any,
    state: Any,
) -> list[Episode]:
    key, numbers = stream_key(config.seed, stream), range(config.train.demonstrations)
    return collector.episodes(collector.collect(player, state, background, key, numbers))
