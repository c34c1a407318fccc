"""Learns which colours are the video's and which the agent's, from how often they occur.

The agent and the floor are in every window of a batch, and a clip is in only some. So a colour is
steady to the extent that even the window with the least of it has its usual amount. The agent is
also small: the floor's colours, and the few levels of grey video, each cover far more.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.agents.base import DEVICES

LEVELS = 32  # of each channel
COLOURS = LEVELS**3
COUNTED_STRIDE = 4  # frames; neighbours have nearly the same colours
STEADY_SHARE = 0.4  # poses vary, so this share of the usual amount counts in full
SMALL_AREA = 0.005  # a steady colour that covers this share of a frame is half the agent's
AGENT_AREAS = (0.1, 0.15)  # shares of a frame between which the agent's evidence falls to nothing
LEAST_GAIN = 0.1  # above zero, since an agent's colours might vary between episodes too
PACE = 10.0  # Adam moves a weight by about its rate, and these must reach 1 early in a run


class Evidence(NamedTuple):
    """Each is from 0 to 1. A steady colour that covers much has little of either."""

    video: jax.Array
    agent: jax.Array


class Palette(nn.Module):
    """Images are uint8 [..., height, width, 3]. Only `loss` trains the weights."""

    spared_outline: bool = True

    def setup(self) -> None:
        video = self.param("video", nn.initializers.zeros, (COLOURS,))
        agent = self.param("agent", nn.initializers.zeros, (COLOURS,))
        self.tables = Evidence(PACE * video, PACE * agent)

    def __call__(self, images: jax.Array) -> Evidence:
        """For each pixel, as [..., 1]."""
        numbers = _colour_numbers(images)[..., None]
        video, agent = jax.tree.map(
            lambda table: jnp.clip(table, 0, 1).at[numbers].get(mode="promise_in_bounds"),
            jax.lax.stop_gradient(self.tables),
        )
        if self.spared_outline:
            # The outline blends the agent with the video, so its colours are not steady. Yet it
            # is half of a thin limb, and tells its place to within a pixel.
            video *= 1 - _largest_nearby(agent)
        return Evidence(video, agent)

    def gains(self, images: jax.Array) -> jax.Array:
        """The factors that fade the video."""
        return 1 - (1 - LEAST_GAIN) * self(images).video

    def loss(self, windows: jax.Array) -> jax.Array:
        return jnp.square(jnp.stack(self.tables) - jnp.stack(counted_evidence(windows))).mean()


def counted_evidence(windows: jax.Array) -> Evidence:
    """For each colour, from all devices' [batch, time, height, width, 3]."""
    numbers = _colour_numbers(windows[:, ::COUNTED_STRIDE]).reshape(len(windows), -1)
    counts = jax.vmap(lambda window: jnp.bincount(window, length=COLOURS))(numbers)
    least, usual = jax.lax.pmin(counts.min(0), DEVICES), jax.lax.pmean(counts.mean(0), DEVICES)
    steady = jnp.minimum(least / jnp.maximum(STEADY_SHARE * usual, 1), 1)
    area = usual / numbers.shape[1]
    agent = steady / (1 + jnp.square(area / SMALL_AREA))
    # With one clip, the scenery is steady too, and cannot be told from the agent.
    trust = jnp.interp(agent @ area, jnp.array(AGENT_AREAS), jnp.array([1, 0]))
    return Evidence(video=1 - steady, agent=trust * agent)


def _largest_nearby(values: jax.Array) -> jax.Array:
    """Over each pixel and the four beside it, for [..., height, width, 1] that is not negative."""
    values = jax.lax.optimization_barrier(values)  # or XLA computes them anew for each neighbour
    padded = jnp.pad(values[..., 0], [(0, 0)] * (values.ndim - 3) + [(1, 1), (1, 1)])
    down = jnp.maximum(padded[..., :-2, 1:-1], padded[..., 2:, 1:-1])
    across = jnp.maximum(padded[..., 1:-1, :-2], padded[..., 1:-1, 2:])
    return jnp.maximum(values, jnp.maximum(down, across)[..., None])


def _colour_numbers(images: jax.Array) -> jax.Array:
    red, green, blue = jnp.unstack((images // (256 // LEVELS)).astype(jnp.uint16), axis=-1)
    return (red * LEVELS + green) * LEVELS + blue
