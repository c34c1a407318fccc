"""Records the demonstrations that a run is not given."""

import dataclasses
from typing import Any

from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.domains import get_domain
from semail_jax.keys import Stream, stream_key
from semail_jax.presets import Family, family_of
from semail_jax.training.inputs import Inputs, prior_count, require_expert
from semail_jax.training.players import Player
from semail_jax.training.simulators import AnyCollector, make_collector


def demonstrations(
    config: Config, inputs: Inputs, own: AnyCollector, state: Any
) -> list[list[Episode]]:
    """The expert's episodes, and then those of `Batch.priors`. `own` is the agent's collector."""
    same_look = get_domain(config.demo_domain or config.domain) == get_domain(config.domain)
    theirs = own if same_look else _expert_collector(config)  # another must be compiled
    sources = [
        (inputs.demos, theirs, Stream.DEMONSTRATION, inputs.demo_background),
        (inputs.prior, theirs, Stream.PRIOR, inputs.demo_background),
        (None, own, Stream.OWN_PRIOR, inputs.background),
    ]
    return [
        given or _record(config, collector, stream, background, state)
        for given, collector, stream, background in sources[: 1 + prior_count(config)]
    ]


def record_demos(config: Config, player: Player) -> list[Episode]:
    """The episodes that a run with these settings would record for itself."""
    if player == Player.EXPERT:
        require_expert(config.task)
    stream = Stream.DEMONSTRATION if player == Player.EXPERT else Stream.PRIOR
    background = load_background(config.videos, config.env.grey_video)
    return _record(config, _expert_collector(config), stream, background, None)


def _expert_collector(config: Config) -> AnyCollector:
    return make_collector(dataclasses.replace(config, domain=config.demo_domain or config.domain))


def _record(
    config: Config, collector: AnyCollector, stream: Stream, background: Any, state: Any
) -> list[Episode]:
    player = Player.EXPERT if stream == Stream.DEMONSTRATION else Player.RANDOM
    count, steps = config.train.demonstrations, config.env.episode_steps
    if player == Player.RANDOM and family_of(config.method) is Family.DISENTANGAIL:
        # Its codes are alike across domains only in poses that random play reaches, and those
        # nearest the expert's come just after a reset.
        count, steps = config.train.prefill_episodes, config.train.episode_steps
    key = stream_key(config.seed, stream)
    return collector.episodes(
        collector.collect(player, state, background, key, range(count), steps)
    )
