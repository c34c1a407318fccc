"""TPIL's published encoder."""

import flax.linen as nn
import jax

from semail_jax.networks import conv
from semail_jax.networks.layers import Encoded, Options

pack = conv.pack


class Encoder(nn.Module):
    depth: int
    options: Options

    @nn.compact
    def __call__(self, patches: jax.Array) -> Encoded:
        hidden, layers = conv.unpack(patches), []
        for _ in range(2):
            layers.append(nn.relu(nn.Conv(self.depth, (3, 3))(hidden)))
            hidden = nn.max_pool(layers[-1], (2, 2), (2, 2))
        return Encoded(hidden.reshape(len(hidden), -1), layers[0].sum(-1).reshape(len(hidden), -1))
