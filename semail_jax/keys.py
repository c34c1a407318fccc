"""Random keys. Each comes from the seed and a counter, so resuming changes nothing."""

import enum
from collections.abc import Sequence

import jax
import numpy as np


class Stream(enum.IntEnum):
    INIT = 0
    DEMONSTRATION = 1
    COLLECTION = 2
    UPDATE = 3
    EVALUATION = 4
    PRIOR = 5
    OWN_PRIOR = 6


def stream_key(seed: int | jax.Array, stream: Stream) -> jax.Array:
    return jax.random.fold_in(jax.random.key(seed), int(stream))


def numbered_keys(key: jax.Array, numbers: Sequence[int]) -> jax.Array:
    return jax.vmap(jax.random.fold_in, (None, 0))(key, np.asarray(numbers, np.int32))


def split_each(keys: jax.Array, count: int) -> jax.Array:
    """Splits a row of keys into `count` rows."""
    return jax.vmap(lambda key: jax.random.split(key, count), out_axes=1)(keys)


def normal_each(keys: jax.Array, *shape: int) -> jax.Array:
    return jax.vmap(lambda key: jax.random.normal(key, shape))(keys)
