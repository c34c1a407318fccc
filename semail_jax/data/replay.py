"""A ring of episodes on device, and the windows that learners draw from it."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.data.episode import Episode
from semail_jax.keys import split_each


class Windows(NamedTuple):
    """All that a learner sees: no reward, state or segmentation."""

    image: jax.Array  # uint8 [batch, time, height, width, 3]
    action: jax.Array  # [batch, time, action_dim]; action[t] produced image[t]


class Batch(NamedTuple):
    replay: Windows
    expert: Windows
    keys: jax.Array  # one a row, so that noise does not depend on how rows are split over devices


class Replay(NamedTuple):
    image: jax.Array  # [slots, rows, height, width, 3]
    action: jax.Array
    length: jax.Array  # rows in use in each slot

    @classmethod
    def empty(cls, slots: int, rows: int, like: Episode) -> "Replay":
        return cls(
            jnp.zeros((slots, rows, *like.image.shape[1:]), jnp.uint8),
            jnp.zeros((slots, rows, *like.action.shape[1:]), jnp.float32),
            jnp.zeros(slots, jnp.int32),
        )

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> "Replay":
        replay = cls.empty(len(episodes), max(len(e.image) for e in episodes), episodes[0])
        for number, episode in enumerate(episodes):
            replay = replay.add(number, episode)
        return replay

    def add(self, number: int, episode: Episode) -> "Replay":
        """Stores the `number`-th episode over the oldest. Works in place: `self` is used up."""
        padding = (0, self.image.shape[1] - len(episode.image))
        image = np.pad(episode.image, (padding, (0, 0), (0, 0), (0, 0)))
        action = np.pad(episode.action, (padding, (0, 0)))
        return _store(self, number % len(self.length), (image, action, len(episode.image)))

    def window_counts(self, window: int) -> jax.Array:
        return jnp.maximum(self.length - window + 1, 0)

    def sample(self, keys: jax.Array, window: int) -> Windows:
        """One window a key, uniform over all windows that lie within an episode."""
        counts = self.window_counts(window)
        ends = jnp.cumsum(counts)
        drawn = jax.vmap(lambda key: jax.random.randint(key, (), 0, ends[-1]))(keys)
        slots = jnp.searchsorted(ends, drawn, side="right", method="compare_all")
        starts = drawn - (ends - counts)[slots]

        def cut(field: jax.Array, slot: jax.Array, start: jax.Array) -> jax.Array:
            corner = [slot, start] + [jnp.int32(0)] * (field.ndim - 2)
            return jax.lax.dynamic_slice(field, corner, (1, window, *field.shape[2:]))[0]

        cut_all = jax.vmap(cut, (None, 0, 0))
        return Windows(cut_all(self.image, slots, starts), cut_all(self.action, slots, starts))


def sample_batch(
    replay: Replay, demos: Replay, keys: jax.Array, window: int, demos_in_replay: bool
) -> Batch:
    replay_keys, expert_keys, mixed_keys, coin_keys, noise_keys = split_each(keys, 5)
    windows = replay.sample(replay_keys, window)
    if demos_in_replay:
        own, shown = replay.window_counts(window).sum(), demos.window_counts(window).sum()
        from_demos = jax.vmap(jax.random.uniform)(coin_keys) < shown / (own + shown)
        choose = functools.partial(jax.vmap(jnp.where), from_demos)
        windows = jax.tree.map(choose, demos.sample(mixed_keys, window), windows)
    return Batch(windows, demos.sample(expert_keys, window), noise_keys)


@functools.partial(jax.jit, donate_argnums=0)
def _store(replay: Replay, slot: int, values: tuple) -> Replay:
    return Replay(*(field.at[slot].set(value) for field, value in zip(replay, values, strict=True)))
