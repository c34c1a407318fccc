"""Dreamer's tanh-normal policy."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks.mlp import MLP

MEAN_LIMIT = 5.0


class Actor(nn.Module):
    action_dim: int
    width: int
    layers: int
    initial_std: float
    min_std: float

    @nn.compact
    def __call__(self, features: jax.Array, noise: jax.Array | float = 0.0) -> jax.Array:
        """The action for unit Gaussian `noise`; without noise, the most typical one."""
        mean, spread = jnp.split(MLP(2 * self.action_dim, self.width, self.layers)(features), 2, -1)
        std = nn.softplus(spread + math.log(math.expm1(self.initial_std))) + self.min_std
        return jnp.tanh(MEAN_LIMIT * jnp.tanh(mean / MEAN_LIMIT) + std * noise)
