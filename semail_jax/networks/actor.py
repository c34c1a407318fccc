"""Dreamer's tanh-normal policy."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp

MEAN_LIMIT = 5.0


class Actor(nn.Module):
    layers: nn.Module  # gives a mean and a spread for each action
    initial_std: float
    min_std: float

    def __call__(self, features: jax.Array, noise: jax.Array | float = 0.0) -> jax.Array:
        """The action for unit Gaussian `noise`; without noise, the most typical one."""
        mean, spread = jnp.split(self.layers(features), 2, -1)
        std = nn.softplus(spread + math.log(math.expm1(self.initial_std))) + self.min_std
        return jnp.tanh(MEAN_LIMIT * jnp.tanh(mean / MEAN_LIMIT) + std * noise)
