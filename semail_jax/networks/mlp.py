"""The dense stack that every head is made of."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks.layers import Weights


def on_rows(function: Callable[[jax.Array], Any], inputs: jax.Array, axes: int = 2) -> Any:
    """Applies `function` with the first `axes` merged: on a CPU, only 2-D products are fast."""
    outputs = function(inputs.reshape(-1, *inputs.shape[axes:]))
    return jax.tree.map(lambda rows: rows.reshape(*inputs.shape[:axes], *rows.shape[1:]), outputs)


def runs_of(vectors: jax.Array, length: int) -> jax.Array:
    """Joins each `length` consecutive ones along [batch, time, size]."""
    count = vectors.shape[1] - length + 1
    return jnp.concatenate([vectors[:, first : first + count] for first in range(length)], -1)


class MLP(nn.Module):
    outputs: int
    width: int
    layers: int
    activation: Callable[[jax.Array], jax.Array] = nn.elu

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        def stack(hidden: jax.Array) -> jax.Array:
            for _ in range(self.layers):
                hidden = self.activation(nn.Dense(self.width)(hidden))
            return nn.Dense(self.outputs)(hidden)

        return on_rows(stack, inputs, inputs.ndim - 1)


class SpectralMLP(nn.Module):
    """Each kernel is divided by its largest singular value, which bounds the slope by 1."""

    outputs: int
    width: int
    layers: int

    @nn.compact
    def __call__(self, hidden: jax.Array) -> jax.Array:
        for layer, size in enumerate([self.width] * self.layers + [self.outputs]):
            shape, initialiser = (hidden.shape[-1], size), nn.initializers.lecun_normal()
            kernel, bias = Weights(shape, initialiser, hidden.dtype)()
            hidden = nn.relu(hidden) if layer else hidden
            hidden = hidden @ (kernel / jnp.linalg.norm(kernel, ord=2)) + bias
        return hidden
