"""The paper's convolutional encoder and decoder."""

import itertools

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks import products
from semail_jax.networks.layers import Encoded, Options, Weights, whiten

SIZE = 64
STRIDES = (2, 2)
DECODER_SIDES = (5, 5, 6, 6)  # of its kernels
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
        dtype, as_products = self.options.dtype, self.options.as_products
        convolve = products.convolve if as_products else _convolve
        channels = [patches.shape[-2], *(2**layer * self.depth for layer in range(4))]
        (kernel, bias), *later = (
            Weights((4, 4, *sizes), GLOROT, dtype, name=f"Conv_{layer}")()
            for layer, sizes in enumerate(itertools.pairwise(channels))
        )
        if self.options.whitened:
            kernel = whiten(kernel, colour_axis=2)

        def layers(images: jax.Array) -> tuple[jax.Array, jax.Array]:
            hidden = first = nn.relu(convolve(images, kernel, bias))
            for weights in later:
                hidden = nn.relu(convolve(hidden, *weights))
            return hidden, first

        images = unpack(patches).astype(dtype)
        last, first = products.in_chunks(layers, images) if as_products else layers(images)
        responses = first.sum(-1, jnp.float32).reshape(len(images), -1)
        return Encoded(last.reshape(len(images), -1).astype(jnp.float32), responses)


class Decoder(nn.Module):
    depth: int
    channels: int
    options: Options

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        dtype, as_products = self.options.dtype, self.options.as_products
        convolve = products.convolve_transposed if as_products else _convolve_back
        channels = [*(factor * self.depth for factor in (32, 4, 2, 1)), self.channels]
        hidden = nn.Dense(channels[0], dtype=dtype, kernel_init=GLOROT)(features)
        (kernel, bias), *later = (
            Weights((side, side, *sizes), GLOROT, dtype, name=f"ConvTranspose_{layer}")()
            for layer, (side, sizes) in enumerate(
                zip(DECODER_SIDES, itertools.pairwise(channels), strict=True)
            )
        )
        # From a single pixel, a transposed convolution is one product with the flipped kernel.
        stamped = hidden @ jnp.moveaxis(kernel, 2, 0).reshape(channels[0], -1)
        hidden = stamped.reshape(len(hidden), *kernel.shape[:2], -1)[:, ::-1, ::-1] + bias

        def layers(hidden: jax.Array) -> jax.Array:
            for weights in later:
                hidden = convolve(nn.relu(hidden), *weights)
            return hidden

        images = products.in_chunks(layers, hidden) if as_products else layers(hidden)
        return pack(images).astype(jnp.float32)


def _convolve(images: jax.Array, kernel: jax.Array, bias: jax.Array) -> jax.Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(images, kernel, STRIDES, "VALID", None, None, layout) + bias


def _convolve_back(images: jax.Array, kernel: jax.Array, bias: jax.Array) -> jax.Array:
    return jax.lax.conv_transpose(images, kernel, STRIDES, "VALID") + bias
