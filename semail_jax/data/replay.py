"""A ring of episodes on device, and the windows that learners draw from it."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from semail_jax.data.episode import IMAGE_SIZE, Episode
from semail_jax.data.margins import padded
from semail_jax.keys import split_each


class Windows(NamedTuple):
    """All that a learner sees: no reward or segmentation, and no state but DisentanGAIL's own."""

    image: jax.Array  # uint8 [batch, time, height, width, 3]
    action: jax.Array  # [batch, time, action_dim]; action[t] produced image[t]
    observation: jax.Array | None = None


class Batch(NamedTuple):
    replay: Windows
    expert: Windows
    keys: jax.Array  # one a row, so that noise does not depend on how rows are split over devices
    priors: tuple[Windows, ...] = ()  # a non-expert in the expert's domain, then in the agent's


class Replay(NamedTuple):
    image: jax.Array  # [slots, rows, height, width, 3]
    action: jax.Array
    length: jax.Array  # rows in use in each slot
    observation: jax.Array | None = None

    @classmethod
    def empty(
        cls,
        slots: tuple[int, ...],
        rows: int,
        action_dim: int,
        state_size: int = 0,
        device: Any = None,
    ) -> "Replay":
        """`slots` has several axes for a stack of rings."""
        return cls(
            jnp.zeros((*slots, rows, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8, device=device),
            jnp.zeros((*slots, rows, action_dim), jnp.float32, device=device),
            jnp.zeros(slots, jnp.int32, device=device),
            jnp.zeros((*slots, rows, state_size), device=device) if state_size else None,
        )

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> "Replay":
        rows = max(len(episode.image) for episode in episodes)
        return cls.empty((len(episodes),), rows, episodes[0].action.shape[1]).filled(episodes)

    def filled(self, episodes: Sequence[Episode]) -> "Replay":
        """Works in place: `self` is used up."""
        replay = self
        for number, episode in enumerate(episodes):
            replay = replay.put((number,), episode)
        return replay

    def put(self, slot: tuple[int, ...], episode: Episode) -> "Replay":
        """Works in place: `self` is used up."""
        observation = None if self.observation is None else episode.observation
        pad = functools.partial(padded, rows=self.action.shape[-2] - len(episode.image))
        image, action, observation = jax.tree.map(pad, (episode.image, episode.action, observation))
        return _store(self, slot, (image, action, len(episode.image), observation))

    def window_counts(self, window: int) -> jax.Array:
        return jnp.maximum(self.length - window + 1, 0)

    def sample(self, keys: jax.Array, window: int, earliness: float = 1.0) -> Windows:
        """One window a key, from all windows that lie within an episode.

        A start's share of the way through its episode is uniform, to the power of `earliness`.
        """
        counts = self.window_counts(window)
        ends = jnp.cumsum(counts)
        drawn = jax.vmap(lambda key: jax.random.randint(key, (), 0, ends[-1]))(keys)
        slots = jnp.searchsorted(ends, drawn, side="right", method="compare_all")
        starts = drawn - (ends - counts)[slots]
        starts = (starts * (starts / counts[slots]) ** (earliness - 1)).astype(starts.dtype)

        def cut(field: jax.Array, slot: jax.Array, start: jax.Array) -> jax.Array:
            corner = [slot, start] + [jnp.int32(0)] * (field.ndim - 2)
            return jax.lax.dynamic_slice(field, corner, (1, window, *field.shape[2:]))[0]

        cut_all = jax.vmap(cut, (None, 0, 0))
        fields = Windows(self.image, self.action, self.observation)
        return jax.tree.map(lambda field: cut_all(field, slots, starts), fields)


def sample_batch(
    rings: Replay,
    demos: Replay,
    keys: jax.Array,
    window: int,
    demo_share: jax.Array | None,
    earliness: float = 1.0,
    priors: Sequence[Replay] = (),
) -> Batch:
    """Each of a stack of rings gives an equal run of rows, or a demonstration by `demo_share`."""
    replay_keys, expert_keys, mixed_keys, coin_keys, noise_keys = split_each(keys, 5)
    sample = functools.partial(Replay.sample, window=window, earliness=earliness)
    windows = jax.vmap(sample)(rings, replay_keys.reshape(len(rings.length), -1))
    windows = jax.tree.map(lambda field: jax.lax.collapse(field, 0, 2), windows)
    if demo_share is not None:
        from_demos = jax.vmap(jax.random.uniform)(coin_keys) < demo_share
        choose = functools.partial(jax.vmap(jnp.where), from_demos)
        windows = jax.tree.map(choose, sample(demos, mixed_keys), windows)
    # No method both mixes demonstrations into replay and has priors, so those keys are free.
    non_experts = tuple(map(sample, priors, (mixed_keys, coin_keys)))
    return Batch(windows, sample(demos, expert_keys), noise_keys, non_experts)


@functools.partial(jax.jit, donate_argnums=0)
def _store(replay: Replay, slot: tuple[int, ...], values: tuple) -> Replay:
    return jax.tree.map(lambda field, value: field.at[slot].set(value), replay, Replay(*values))
