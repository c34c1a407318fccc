"""Twin action values."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks.mlp import MLP, on_rows

ACTION_GAIN = 3.0  # a few actions stand beside many state features


class TwinCritic(nn.Module):
    width: int
    layers: int

    @nn.compact
    def __call__(self, features: jax.Array, actions: jax.Array) -> tuple[jax.Array, jax.Array]:
        def value(inputs: jax.Array) -> jax.Array:
            hidden = nn.relu(nn.LayerNorm()(nn.Dense(self.width)(inputs)))
            return MLP(1, self.width, self.layers - 1, nn.relu)(hidden)[:, 0]

        inputs = jnp.concatenate([features, ACTION_GAIN * actions], -1)
        return on_rows(lambda rows: (value(rows), value(rows)), inputs, inputs.ndim - 1)
