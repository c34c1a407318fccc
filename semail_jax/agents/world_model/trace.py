"""Sequences of task states, and a ring of recent ones to draw from."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from semail_jax.agents.base import DEVICES

BURN_IN = 1  # a window's first state has seen one frame, and so no velocity


class Trace(NamedTuple):
    """z+ with the action taken from it, [time, batch, ...].

    Columns that draw their noise from the same key are adjacent along the batch axis.
    """

    features: jax.Array
    actions: jax.Array

    @classmethod
    def of(cls, features: jax.Array, window_actions: jax.Array) -> "Trace":
        """The action taken from the state at t is the one that produced the image at t + 1."""
        return cls(features[:-1], window_actions.swapaxes(0, 1)[1:])


class RecentTraces(NamedTuple):
    """Posteriors of the last few model updates.

    A batch of pixels holds few windows, whose states are much alike. The ring gives the heads
    independent states, for many steps, without running the encoder again.
    """

    windows: Trace  # [slots, time, ...]
    written: jax.Array

    @classmethod
    def empty(cls, slots: int, window: int, features: int, action_dim: int) -> "RecentTraces":
        shape = (slots, window - 1 - BURN_IN)
        return cls(
            Trace(jnp.zeros((*shape, features)), jnp.zeros((*shape, action_dim))), jnp.int32(0)
        )

    def add(self, trace: Trace) -> "RecentTraces":
        """Takes every device's share. Their total must divide the number of slots."""

        def write(ring: jax.Array, share: jax.Array) -> jax.Array:
            rows = jax.lax.all_gather(share[BURN_IN:].swapaxes(0, 1), DEVICES, tiled=True)
            rows = jnp.where(jnp.isfinite(rows), rows, 0)  # or one bad batch would outlive itself
            return jax.lax.dynamic_update_slice_in_dim(ring, rows, self.written % len(ring), 0)

        count = trace.actions.shape[1] * jax.lax.axis_size(DEVICES)
        return RecentTraces(jax.tree.map(write, self.windows, trace), self.written + count)

    def sample(self, keys: jax.Array, per_key: int, length: int) -> Trace:
        slots, rows, _ = self.windows.actions.shape
        limits = jnp.array([jnp.minimum(self.written, slots), rows - length + 1])
        drawn = jax.vmap(lambda key: jax.random.randint(key, (per_key, 2), 0, limits))(keys)
        slot, start = drawn.reshape(-1, 2).T
        times = start + jnp.arange(length)[:, None]
        return jax.tree.map(lambda ring: ring[slot, times], self.windows)
