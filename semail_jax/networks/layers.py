"""What the two families of image networks share: their options, and a layer's weights."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

from semail_jax.config import ModelConfig

HUE_GAIN = 3.0
MEAN_GAIN = 0.25


class Options(NamedTuple):
    whitened: bool = False
    # These two change speed and rounding only. Parameters and results stay in float32.
    dtype: DTypeLike = jnp.float32
    as_products: bool = False


def image_options(config: ModelConfig) -> Options:
    """Settles each "auto" by the kind of device."""
    on_cpu = jax.default_backend() == "cpu"
    precision = "float32" if on_cpu else "bfloat16"
    return Options(
        dtype=precision if config.precision == "auto" else config.precision,
        as_products=on_cpu if config.convolutions == "auto" else config.convolutions == "products",
    )


class Encoded(NamedTuple):
    features: jax.Array  # [frames, size]
    responses: jax.Array  # [frames, places]: the first layer's activations, summed


class Weights(nn.Module):
    """A kernel and a bias, for layers that choose their own way to apply them."""

    shape: tuple[int, ...]
    initialiser: nn.initializers.Initializer
    dtype: DTypeLike

    @nn.compact
    def __call__(self) -> tuple[jax.Array, jax.Array]:
        kernel = self.param("kernel", self.initialiser, self.shape)
        bias = self.param("bias", nn.initializers.zeros, self.shape[-1:])
        return kernel.astype(self.dtype), bias.astype(self.dtype)


def whiten(kernel: jax.Array, colour_axis: int) -> jax.Array:
    """Evens out what a first layer sees: in natural images brightness varies far more than hue,
    and a patch's mean far more than its detail. Applied to the kernel, it costs nothing a pixel."""
    brightness = kernel.mean(colour_axis, keepdims=True)
    mean = kernel.mean(tuple(range(kernel.ndim - 1)))
    return brightness + HUE_GAIN * (kernel - brightness) - (1 - MEAN_GAIN) * mean
