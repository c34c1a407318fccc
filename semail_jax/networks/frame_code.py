"""DisentanGAIL's stochastic code for one frame: one number for each of 8 x 8 places.

Every place shares the same weights. With weights of its own, a place that random play never
visits would be free to show the domain.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks import patch
from semail_jax.networks.rssm import Gaussian


class FrameCode(nn.Module):
    networks: str  # "pooled" is the published encoder
    depth: int

    @nn.compact
    def __call__(self, images: jax.Array) -> Gaussian:
        if self.networks == "patch":
            hidden = patch.pack(images).reshape(len(images) * patch.PATCHES, -1) / 255 - 0.5
            hidden = jnp.tanh(nn.Dense(self.depth)(hidden)).reshape(-1, 4 * self.depth)
            outputs = nn.Dense(2)(jnp.tanh(nn.Dense(self.depth)(hidden)))
        else:
            hidden = images / 255 - 0.5
            for _ in range(2):
                hidden = _pooled(jnp.tanh(nn.Conv(self.depth, (3, 3))(hidden)))
            outputs = _pooled(nn.Conv(2, (3, 3))(hidden))
        mean, spread = (half.reshape(len(images), -1) for half in jnp.split(outputs, 2, -1))
        return Gaussian(mean, 0.5 * jnp.exp(jnp.tanh(spread)))


def _pooled(hidden: jax.Array) -> jax.Array:
    return nn.max_pool(hidden, (2, 2), (2, 2))
