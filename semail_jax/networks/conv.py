"""The paper's convolutional encoder and decoder."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks import products
from semail_jax.networks.layers import Encoded, Options, Weights, whiten

SIZE = 64
STRIDES = (2, 2)
GLOROT = nn.initializers.glorot_uniform()


def pack(images: jax.Array) -> jax.Array:
    """[frames, 64, 64, channels] as [frames, 1, channels, 4096]: one patch, the whole image."""
    return images.reshape(len(images), 1, SIZE * SIZE, -1).swapaxes(2, 3)


def unpack(patches: jax.Array) -> jax.Array:
    return patches.swapaxes(2, 3).reshape(len(patches), SIZE, SIZE, -1)


class Encoder(nn.Module):
    depth: int
    options: Options

    @nn.compact
    def __call__(self, patches: jax.Array) -> Encoded:
        convolve = products.convolve if self.options.as_products else _convolve
        hidden = unpack(patches).astype(self.options.dtype)
        for layer in range(4):
            shape = (4, 4, hidden.shape[-1], 2**layer * self.depth)
            kernel, bias = Weights(shape, GLOROT, hidden.dtype, name=f"Conv_{layer}")()
            if layer == 0 and self.options.whitened:
                kernel = whiten(kernel, colour_axis=2)
            hidden = nn.relu(convolve(hidden, kernel) + bias)
            if layer == 0:
                responses = hidden.sum(-1, jnp.float32).reshape(len(hidden), -1)
        return Encoded(hidden.reshape(len(hidden), -1).astype(jnp.float32), responses)


class Decoder(nn.Module):
    depth: int
    channels: int
    options: Options

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        dtype = self.options.dtype
        convolve = products.convolve_transposed if self.options.as_products else _convolve_back

        def upsample(hidden: jax.Array, layer: int, side: int, channels: int) -> jax.Array:
            shape = (side, side, hidden.shape[-1], channels)
            kernel, bias = Weights(shape, GLOROT, dtype, name=f"ConvTranspose_{layer}")()
            return convolve(hidden, kernel) + bias

        hidden = nn.Dense(32 * self.depth, dtype=dtype, kernel_init=GLOROT)(features)[:, None, None]
        for layer, (side, factor) in enumerate(((5, 4), (5, 2), (6, 1))):
            hidden = nn.relu(upsample(hidden, layer, side, factor * self.depth))
        return pack(upsample(hidden, 3, 6, self.channels)).astype(jnp.float32)


def _convolve(images: jax.Array, kernel: jax.Array) -> jax.Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(images, kernel, STRIDES, "VALID", dimension_numbers=layout)


def _convolve_back(images: jax.Array, kernel: jax.Array) -> jax.Array:
    return jax.lax.conv_transpose(images, kernel, STRIDES, "VALID")
