"""The recurrent state-space model of PlaNet and Dreamer.

Methods take unit Gaussian noise in place of keys, so that callers draw it outside their scans.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.networks.mlp import on_rows

MIN_STD = 0.1


class Latent(NamedTuple):
    memory: jax.Array
    sample: jax.Array

    @classmethod
    def of(cls, features: jax.Array, stochastic: int) -> "Latent":
        return cls(features[..., stochastic:], features[..., :stochastic])

    @property
    def features(self) -> jax.Array:
        return jnp.concatenate([self.sample, self.memory], -1)


class Gaussian(NamedTuple):
    mean: jax.Array
    std: jax.Array

    @classmethod
    def of(cls, outputs: jax.Array) -> "Gaussian":
        mean, spread = jnp.split(outputs, 2, -1)
        return cls(mean, nn.softplus(spread) + MIN_STD)


class Filtered(NamedTuple):
    """A window's posterior states, each field [time, batch, ...]."""

    latent: Latent
    posterior: Gaussian
    prior: Gaussian


class RSSM(nn.Module):
    width: int
    stochastic: int

    def setup(self) -> None:
        self.input_layer = nn.Dense(self.width)
        self.input_gates = nn.Dense(3 * self.width)
        self.memory_gates = nn.Dense(3 * self.width, kernel_init=nn.initializers.orthogonal())
        self.prior_hidden = nn.Dense(self.width)
        self.prior_output = nn.Dense(2 * self.stochastic)
        self.posterior_from_memory = nn.Dense(self.width)
        self.posterior_from_embedding = nn.Dense(self.width, use_bias=False)
        self.posterior_output = nn.Dense(2 * self.stochastic)

    @nn.nowrap
    def initial(self, batch: int) -> Latent:
        return Latent(jnp.zeros((batch, self.width)), jnp.zeros((batch, self.stochastic)))

    def imagine(self, latent: Latent, action: jax.Array, noise: jax.Array) -> Latent:
        """One step of the prior."""
        memory = self._remember(latent, action)
        prior = self._prior(memory)
        return Latent(memory, prior.mean + prior.std * noise)

    def observe(
        self, latent: Latent, embeddings: jax.Array, actions: jax.Array, noise: jax.Array
    ) -> Filtered:
        """Filters [time, batch, ...] inputs. What needs no recurrence is done outside the scan."""

        def step(rssm: RSSM, latent: Latent, inputs: tuple) -> tuple[Latent, tuple]:
            evidence, action, noise = inputs
            memory = rssm._remember(latent, action)
            hidden = nn.elu(rssm.posterior_from_memory(memory) + evidence)
            posterior = Gaussian.of(rssm.posterior_output(hidden))
            latent = Latent(memory, posterior.mean + posterior.std * noise)
            return latent, (latent, posterior)

        evidence = on_rows(self.posterior_from_embedding, embeddings)
        scan = nn.scan(step, variable_broadcast="params", split_rngs={"params": False})
        _, (latents, posteriors) = scan(self, latent, (evidence, actions, noise))
        return Filtered(latents, posteriors, on_rows(self._prior, latents.memory))

    def _remember(self, latent: Latent, action: jax.Array) -> jax.Array:
        """A GRU step. Flax's cell makes six products where two will do."""
        inputs = nn.elu(self.input_layer(jnp.concatenate([latent.sample, action], -1)))
        input_reset, input_keep, input_new = jnp.split(self.input_gates(inputs), 3, -1)
        own_reset, own_keep, own_new = jnp.split(self.memory_gates(latent.memory), 3, -1)
        new = jnp.tanh(input_new + nn.sigmoid(input_reset + own_reset) * own_new)
        keep = nn.sigmoid(input_keep + own_keep)
        return keep * latent.memory + (1 - keep) * new

    def _prior(self, memory: jax.Array) -> Gaussian:
        return Gaussian.of(self.prior_output(nn.elu(self.prior_hidden(memory))))
