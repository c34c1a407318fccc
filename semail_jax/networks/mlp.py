"""The dense stack that every head is made of."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax


def on_rows(function: Callable[[jax.Array], Any], inputs: jax.Array, axes: int = 2) -> Any:
    """Applies `function` with the first `axes` merged: on a CPU, only 2-D products are fast."""
    outputs = function(inputs.reshape(-1, *inputs.shape[axes:]))
    return jax.tree.map(lambda rows: rows.reshape(*inputs.shape[:axes], *rows.shape[1:]), outputs)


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
