"""DisentanGAIL's stochastic code for one frame: one number for each of 8 x 8 places.

Every place shares the same weights. With weights of its own, a place that random play never
visits would be free to show the domain.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.networks import patch
from semail_jax.networks.layers import Weights
from semail_jax.networks.rssm import Gaussian

PLACES = 8  # along each side
CONTRAST = 4.0
GAIN = 24.0  # so that a limb, which fills little of a place, stands out from the code's noise


class FrameCode(nn.Module):
    networks: str  # "pooled" is the published encoder
    depth: int

    @nn.compact
    def __call__(self, images: jax.Array) -> Gaussian:
        encoders = {"pixel": self._pixel, "patch": self._patch, "pooled": self._pooled}
        halves = jnp.split(encoders[self.networks](images), 2, -1)
        mean, spread = (half.reshape(len(images), -1) for half in halves)
        return Gaussian(mean, 0.5 * jnp.exp(jnp.tanh(spread)))

    def _pixel(self, images: jax.Array) -> jax.Array:
        """Scores each colour alone. Random play shows every colour, but not every pose, and an
        encoder that sees shapes can tell the domain in the poses that it leaves out."""
        colours = CONTRAST * (_halved(images / 255) - 0.5)
        initialiser = nn.initializers.lecun_normal()
        kernel, bias = Weights((3, self.depth), initialiser, colours.dtype)()
        mix = self.param("mix", initialiser, (self.depth, 1))
        # With pixels along the last axis, these narrow products are twice as fast on a CPU.
        scores = mix.T @ jnp.tanh(kernel.T @ colours.reshape(-1, 3).T + bias[:, None])
        mean = GAIN * scores.reshape(len(images), -1) @ _shares(colours.shape[1])
        spread = self.param("spread", nn.initializers.zeros, ())
        return jnp.stack([mean, jnp.full_like(mean, spread)], -1)

    def _patch(self, images: jax.Array) -> jax.Array:
        hidden = patch.pack(images).reshape(len(images) * patch.PATCHES, -1) / 255 - 0.5
        hidden = jnp.tanh(nn.Dense(self.depth)(hidden)).reshape(-1, 4 * self.depth)
        return nn.Dense(2)(jnp.tanh(nn.Dense(self.depth)(hidden)))

    def _pooled(self, images: jax.Array) -> jax.Array:
        hidden = images / 255 - 0.5
        for _ in range(2):
            hidden = _largest(jnp.tanh(nn.Conv(self.depth, (3, 3))(hidden)))
        return _largest(nn.Conv(2, (3, 3))(hidden))


def _halved(images: jax.Array) -> jax.Array:
    """A reshape and a mean would take twenty times as long on a CPU."""
    corners = [images[:, row::2, column::2] for row in (0, 1) for column in (0, 1)]
    return jnp.asarray(sum(corners)) / 4


def _shares(size: int) -> np.ndarray:
    """[pixels, places] weights. They fall off linearly, so that a move within a place shows."""
    positions = (np.arange(size) + 0.5) * PLACES / size - 0.5
    nearness = np.maximum(0, 1 - np.abs(positions[:, None] - np.arange(PLACES)))
    along_a_side = nearness / nearness.sum(0)
    return np.kron(along_a_side, along_a_side)


def _largest(hidden: jax.Array) -> jax.Array:
    return nn.max_pool(hidden, (2, 2), (2, 2))
