"""The pieces that tell the third-person methods apart, as small stateless functions."""

import jax
import jax.numpy as jnp

from semail_jax.networks.rssm import Gaussian

LEAST_CHANGE = 0.1  # of full scale: above a camera's noise and most changes of shading


def image_difference(earlier: jax.Array, later: jax.Array) -> jax.Array:
    """o_t+n - o_t in [-1, 1], from uint8 images."""
    return (later.astype(jnp.float32) - earlier.astype(jnp.float32)) / 255


def changed_pixels(difference: jax.Array) -> jax.Array:
    """Of [..., channels, pixels]. A difference itself still shows the colours of what moved."""
    return (jnp.abs(difference).max(-2, keepdims=True) > LEAST_CHANGE).astype(jnp.float32)


def bottleneck_kl(code: Gaussian) -> jax.Array:
    """E[KL[Enc(z | x) || N(0, I)]], which bounds I(x, z) from above."""
    terms = jnp.square(code.mean) + jnp.square(code.std) - 2 * jnp.log(code.std) - 1
    return 0.5 * terms.sum(-1).mean()


def next_multiplier(beta: jax.Array, kl: jax.Array, limit: float, rate: float) -> jax.Array:
    """Dual ascent: beta <- max(0, beta + rate * (KL - I_c))."""
    return jnp.maximum(beta + rate * (kl - limit), 0)
