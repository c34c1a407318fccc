"""DisentanGAIL's stochastic code for one frame."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks import patch
from semail_jax.networks.layers import Options
from semail_jax.networks.rssm import Gaussian

PATCH_CODE_SIZE = 16


class FrameCode(nn.Module):
    networks: str  # "pooled" is the published encoder
    depth: int

    @nn.compact
    def __call__(self, images: jax.Array) -> Gaussian:
        if self.networks == "patch":
            encoder = patch.Encoder(self.depth, Options(whitened=True))
            outputs = nn.Dense(2 * PATCH_CODE_SIZE)(
                encoder(patch.pack(images) / 255 - 0.5).features
            )
        else:
            outputs = images / 255 - 0.5
            for _ in range(2):
                outputs = _pooled(jnp.tanh(nn.Conv(self.depth, (3, 3))(outputs)))
            outputs = _pooled(nn.Conv(2, (3, 3))(outputs))
        mean, spread = (half.reshape(len(images), -1) for half in jnp.split(outputs, 2, -1))
        return Gaussian(mean, 0.5 * jnp.exp(jnp.tanh(spread)))


def _pooled(hidden: jax.Array) -> jax.Array:
    return nn.max_pool(hidden, (2, 2), (2, 2))
