"""DrQ's published encoder."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks import conv
from semail_jax.networks.layers import Encoded, Options

pack = conv.pack


class Encoder(nn.Module):
    depth: int
    options: Options

    @nn.compact
    def __call__(self, patches: jax.Array) -> Encoded:
        hidden, layers = conv.unpack(patches), []
        for stride in (2, 1, 1, 1):
            layer = nn.Conv(self.depth, (3, 3), stride, "VALID", dtype=self.options.dtype)
            layers.append(hidden := nn.relu(layer(hidden)))
        features, responses = hidden.astype(jnp.float32), layers[0].sum(-1, jnp.float32)
        return Encoded(features.reshape(len(hidden), -1), responses.reshape(len(hidden), -1))
