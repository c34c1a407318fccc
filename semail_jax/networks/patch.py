"""An encoder and a decoder on non-overlapping patches.

Patches are stored in Z-order, so the four that make up a larger one are adjacent. Every layer is
then a reshape and one 2-D matrix product, which XLA on a CPU runs far faster than a convolution.
"""

import flax.linen as nn
import jax
import numpy as np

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

    @nn.compact
    def __call__(self, patches: jax.Array) -> jax.Array:
        hidden = patches.reshape(len(patches) * PATCHES, -1)
        hidden = nn.relu(nn.Dense(self.depth, kernel_init=HE)(hidden))
        for factor in (2, 4, 8):
            merged = hidden.reshape(len(hidden) // 4, -1)
            hidden = nn.relu(nn.Dense(factor * self.depth, kernel_init=HE)(merged))
        return hidden.reshape(len(patches), -1)


class Decoder(nn.Module):
    depth: int
    channels: int

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        hidden = features
        for factor in (8, 4, 2, 1):
            quarters = nn.relu(nn.Dense(4 * factor * self.depth, kernel_init=HE)(hidden))
            hidden = quarters.reshape(4 * len(hidden), -1)
        small = nn.initializers.variance_scaling(0.1, "fan_in", "normal")
        pixels = nn.Dense(self.channels * PATCH**2, kernel_init=small)(hidden)
        return pixels.reshape(len(features), PATCHES, self.channels, PATCH**2)
