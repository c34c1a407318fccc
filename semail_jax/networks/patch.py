"""An encoder and a decoder on non-overlapping patches.

Patches are stored in Z-order, so the four that make up a larger one are adjacent. Every layer is
then a reshape and one 2-D matrix product, which XLA on a CPU runs far faster than a convolution.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.networks.layers import Encoded, Options, Weights, whiten

SIZE = 64
PATCH = 4
PATCHES = (SIZE // PATCH) ** 2
HE = nn.initializers.he_normal()

# [frame, 4 row bits, row in patch, 4 column bits, column in patch, channel] and its reordering
_SPLIT = (2, 2, 2, 2, PATCH, 2, 2, 2, 2, PATCH)
_Z_ORDER = (0, 1, 6, 2, 7, 3, 8, 4, 9, 11, 5, 10)


def pack(images: jax.Array) -> jax.Array:
    """[frames, 64, 64, channels] as [frames, 256, channels, 16]."""
    split = images.reshape(len(images), *_SPLIT, -1)
    return split.transpose(_Z_ORDER).reshape(len(images), PATCHES, -1, PATCH**2)


def unpack(patches: jax.Array) -> jax.Array:
    split = patches.reshape(len(patches), *[2] * 8, -1, PATCH, PATCH)
    return split.transpose(np.argsort(_Z_ORDER)).reshape(len(patches), SIZE, SIZE, -1)


class Encoder(nn.Module):
    depth: int
    options: Options

    @nn.compact
    def __call__(self, patches: jax.Array) -> Encoded:
        frames, dtype = len(patches), self.options.dtype
        hidden = patches.reshape(frames * PATCHES, -1).astype(dtype)
        kernel, bias = Weights((hidden.shape[-1], self.depth), HE, dtype, name="Dense_0")()
        if self.options.whitened:
            kernel = whiten(kernel.reshape(*patches.shape[2:], -1), 0).reshape(kernel.shape)
        hidden = nn.relu(hidden @ kernel + bias)
        responses = hidden.sum(-1, jnp.float32).reshape(frames, -1)
        for layer in (1, 2, 3):
            merge = nn.Dense(
                2**layer * self.depth, dtype=dtype, kernel_init=HE, name=f"Dense_{layer}"
            )
            hidden = nn.relu(merge(hidden.reshape(len(hidden) // 4, -1)))
        return Encoded(hidden.reshape(frames, -1).astype(jnp.float32), responses)


class Decoder(nn.Module):
    depth: int
    channels: int
    options: Options

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        hidden, dtype = features, self.options.dtype
        for factor in (8, 4, 2, 1):
            split = nn.Dense(4 * factor * self.depth, dtype=dtype, kernel_init=HE)
            hidden = nn.relu(split(hidden)).reshape(4 * len(hidden), -1)
        small = nn.initializers.variance_scaling(0.1, "fan_in", "normal")
        pixels = nn.Dense(self.channels * PATCH**2, dtype=dtype, kernel_init=small)(hidden)
        return pixels.reshape(len(features), PATCHES, self.channels, PATCH**2).astype(jnp.float32)
