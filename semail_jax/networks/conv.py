"""The paper's convolutional encoder and decoder."""

import flax.linen as nn
import jax
import jax.numpy as jnp

SIZE = 64
GLOROT = nn.initializers.glorot_uniform()


def pack(images: jax.Array) -> jax.Array:
    """[frames, 64, 64, channels] as [frames, 4096, channels, 1]: patches of one pixel."""
    return images.reshape(len(images), SIZE * SIZE, -1, 1)


def unpack(patches: jax.Array) -> jax.Array:
    return patches.reshape(len(patches), SIZE, SIZE, -1)


class Encoder(nn.Module):
    depth: int

    @nn.compact
    def __call__(self, patches: jax.Array) -> jax.Array:
        hidden = unpack(patches)
        for factor in (1, 2, 4, 8):
            layer = nn.Conv(factor * self.depth, (4, 4), 2, padding="VALID", kernel_init=GLOROT)
            hidden = nn.relu(layer(hidden))
        return hidden.reshape(len(hidden), -1)


class Decoder(nn.Module):
    depth: int
    channels: int

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        def upsample(hidden: jax.Array, channels: int, kernel: int) -> jax.Array:
            shape = (kernel, kernel)
            return nn.ConvTranspose(channels, shape, (2, 2), "VALID", kernel_init=GLOROT)(hidden)

        hidden = jnp.expand_dims(nn.Dense(32 * self.depth, kernel_init=GLOROT)(features), (1, 2))
        for factor, kernel in ((4, 5), (2, 5), (1, 6)):
            hidden = nn.relu(upsample(hidden, factor * self.depth, kernel))
        return pack(upsample(hidden, self.channels, 6))
