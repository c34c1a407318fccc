"""How much a frame's code tells of its domain, and DisentanGAIL's two limits on that."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.agents.adversarial import reverse_gradient
from semail_jax.agents.base import DEVICES
from semail_jax.networks.mlp import SpectralMLP

EXPERT_LIMIT = 0.99  # bits, between the expert's frames and the agent's
PRIOR_LIMIT = 0.001  # between the two domains' random frames
BETA_FACTOR = 1.5
BETA_RANGE = (1e-4, 5.0)


def donsker_varadhan(first: jax.Array, second: jax.Array) -> jax.Array:
    """E_joint[T] - ln E_product[exp T] in bits, a lower bound on the mutual information.

    The inputs are [rows, 2]: T(code, domain) of equally many codes from each of two domains.
    """
    joint = jax.lax.pmean((first[:, 0].mean() + second[:, 1].mean()) / 2, DEVICES)
    product = jax.lax.pmean(jnp.exp(jnp.stack([first, second])).mean(), DEVICES)
    return (joint - jnp.log(product)) / math.log(2)


class Information(nn.Module):
    """Two MINE networks, of which the higher estimate counts.

    Their slope is bounded: tanh networks saturate once they know the domain, and then pass the
    encoder no gradient.
    """

    @nn.compact
    def __call__(self, codes: jax.Array, weight: jax.Array) -> tuple[jax.Array, jax.Array]:
        """For [2 domains, rows, size] codes: the estimate, and a loss whose descent raises both
        bounds while it lowers `weight` times the estimate through the codes."""
        networks = [SpectralMLP(2, 32, layers=2) for _ in range(2)]
        bounds = jnp.stack([donsker_varadhan(*network(codes)) for network in networks])
        weights = weight * jax.nn.one_hot(bounds.argmax(), len(networks))
        loss = -sum(
            donsker_varadhan(*network(reverse_gradient(codes, weight)))
            for network, weight in zip(networks, weights, strict=True)
        )
        return bounds.max(), jnp.asarray(loss)


def next_beta(beta: jax.Array, information: jax.Array) -> jax.Array:
    """Holds the information between half its limit and its limit."""
    direction = jnp.int32(information > EXPERT_LIMIT) - jnp.int32(information < EXPERT_LIMIT / 2)
    return jnp.clip(beta * BETA_FACTOR**direction, *BETA_RANGE)
