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
    return [
        given
        or _record(config, own if stream == Stream.OWN_PRIOR else theirs, stream, behind, state)
        for given, stream, behind in _sources(config, inputs)
    ]


def demonstration_sizes(config: Config, inputs: Inputs) -> list[tuple[int, int]]:
    """How many episodes each list of `demonstrations` will hold, and at most how many rows."""
    sizes = []
    for given, stream, _ in _sources(config, inputs):
        count, steps = _extent(config, stream)
        recorded = count, steps // config.env.action_repeat + 1
        sizes.append((len(given), max(len(one.image) for one in given)) if given else recorded)
    return sizes


def record_demos(config: Config, player: Player) -> list[Episode]:
    """The episodes that a run with these settings would record for itself."""
    if player == Player.EXPERT:
        require_expert(config.task)
    stream = Stream.DEMONSTRATION if player == Player.EXPERT else Stream.PRIOR
    background = load_background(config.videos, config.env.grey_video)
    return _record(config, _expert_collector(config), stream, background, None)


def _sources(config: Config, inputs: Inputs) -> list[tuple[list[Episode] | None, Stream, Any]]:
    """What was given, or else the stream and the background to record it with."""
    return [
        (inputs.demos, Stream.DEMONSTRATION, inputs.demo_background),
        (inputs.prior, Stream.PRIOR, inputs.demo_background),
        (None, Stream.OWN_PRIOR, inputs.background),
    ][: 1 + prior_count(config)]


def _extent(config: Config, stream: Stream) -> tuple[int, int]:
    """How many episodes to record, and of how many steps."""
    if stream != Stream.DEMONSTRATION and family_of(config.method) is Family.DISENTANGAIL:
        # Its codes are alike across domains only in poses that random play reaches, and those
        # nearest the expert's come just after a reset.
        return config.train.prefill_episodes, config.train.episode_steps
    return config.train.demonstrations, config.env.episode_steps


def _expert_collector(config: Config) -> AnyCollector:
    return make_collector(dataclasses.replace(config, domain=config.demo_domain or config.domain))


def _record(
    config: Config, collector: AnyCollector, stream: Stream, background: Any, state: Any
) -> list[Episode]:
    player = Player.EXPERT if stream == Stream.DEMONSTRATION else Player.RANDOM
    (count, steps), key = _extent(config, stream), stream_key(config.seed, stream)
    return collector.episodes(
        collector.collect(player, state, background, key, range(count), steps)
    )
