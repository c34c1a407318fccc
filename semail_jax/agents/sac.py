"""Soft actor-critic on vector observations, as a pure update step."""

import dataclasses
from typing import NamedTuple

import chex
import distrax
import jax
import jax.numpy as jnp
import optax
from jax.lax import stop_gradient

from semail_jax.agents.base import Metrics, Params
from semail_jax.config import SacConfig
from semail_jax.keys import normal_each
from semail_jax.networks.mlp import MLP


class Transition(NamedTuple):
    """`reward` and `discount` may span several steps, up to `next_observation`."""

    observation: chex.Array
    action: chex.Array
    reward: chex.Array
    discount: chex.Numeric
    next_observation: chex.Array


class SacState(NamedTuple):
    params: dict[str, Params]  # actor, critics, log_temperature
    target_critics: Params
    optimiser: optax.OptState


@dataclasses.dataclass(frozen=True)
class Sac:
    action_dim: int
    actor_width: int = 128
    critic_width: int = 192
    learning_rate: float = 1e-3
    target_rate: float = 0.02
    initial_temperature: float = 0.1
    entropy_per_action: float = -0.5

    @classmethod
    def of(cls, config: SacConfig, action_dim: int) -> "Sac":
        return cls(action_dim, config.width, config.width, config.learning_rate, config.target_rate)

    @property
    def actor(self) -> MLP:
        return MLP(2 * self.action_dim, self.actor_width, layers=2, activation=jax.nn.relu)

    @property
    def critic(self) -> MLP:
        return MLP(1, self.critic_width, layers=2, activation=jax.nn.relu)

    @property
    def optimiser(self) -> optax.GradientTransformation:
        return optax.adam(self.learning_rate)

    def init(self, key: jax.Array, observation: chex.Array) -> SacState:
        actor_key, *critic_keys = jax.random.split(key, 3)
        pair = jnp.concatenate([observation, jnp.zeros(self.action_dim)])
        params = {
            "actor": self.actor.init(actor_key, observation),
            "critics": [self.critic.init(critic_key, pair) for critic_key in critic_keys],
            "log_temperature": jnp.log(jnp.float32(self.initial_temperature)),
        }
        return SacState(params, params["critics"], self.optimiser.init(params))

    def best_action(self, actor: Params, observation: chex.Array) -> jax.Array:
        return jnp.tanh(self._before_squashing(actor, observation).mean())

    def sample(
        self, actor: Params, observation: chex.Array, noise: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        """The action for unit Gaussian `noise`, and its log-probability."""
        policy = self._before_squashing(actor, observation)
        drawn = policy.mean() + policy.stddev() * noise
        action, log_slope = distrax.Tanh().forward_and_log_det(drawn)
        return jnp.asarray(action), jnp.sum(policy.log_prob(drawn) - log_slope, -1)

    def update(self, state: SacState, batch: Transition, key: jax.Array) -> SacState:
        """For a learner that is nothing but SAC. Others add `loss` to their own."""
        noise = normal_each(jax.random.split(key), *batch.action.shape)
        gradients, _ = jax.grad(self.loss, has_aux=True)(
            state.params, state.target_critics, batch, noise
        )
        updates, optimiser = self.optimiser.update(gradients, state.optimiser)
        params: Params = optax.apply_updates(state.params, updates)
        return SacState(params, self.follow(params, state.target_critics), optimiser)

    def follow(self, params: dict[str, Params], target_critics: Params) -> Params:
        return optax.incremental_update(params["critics"], target_critics, self.target_rate)

    def loss(
        self, params: dict[str, Params], target_critics: Params, batch: Transition, noise: jax.Array
    ) -> tuple[jax.Array, Metrics]:
        """The sum of the three losses, each of which reaches only its own parameters.

        The critics' alone reaches `batch.observation`. `noise` is two draws for each action.
        """
        frozen, seen = stop_gradient((params, batch.observation))
        temperature = jnp.exp(frozen["log_temperature"])

        action, log_prob = self.sample(frozen["actor"], batch.next_observation, noise[0])
        next_value = self._values(target_critics, batch.next_observation, action).min(0)
        target = batch.reward + batch.discount * (next_value - temperature * log_prob)
        values = self._values(params["critics"], batch.observation, batch.action)
        critic_loss = jnp.square(values - stop_gradient(target)).mean()

        action, log_prob = self.sample(params["actor"], seen, noise[1])
        value = self._values(frozen["critics"][:1], seen, action)
        actor_loss = (temperature * log_prob - value).mean()

        surplus = -log_prob.mean() - self.entropy_per_action * self.action_dim
        total = critic_loss + actor_loss + params["log_temperature"] * stop_gradient(surplus)
        return total, {
            "critic_loss": critic_loss,
            "actor_loss": actor_loss,
            "temperature": temperature,
        }

    def _before_squashing(self, actor: Params, observation: chex.Array) -> distrax.Normal:
        mean, spread = jnp.split(jnp.asarray(self.actor.apply(actor, observation)), 2, -1)
        return distrax.Normal(mean, jnp.exp(3 * jnp.tanh(spread / 3 + 0.5) - 2))

    def _values(self, critics: Params, observation: chex.Array, action: chex.Array) -> jax.Array:
        pair = jnp.concatenate([observation, action], -1)
        return jnp.stack(
            [jnp.asarray(self.critic.apply(critic, pair))[..., 0] for critic in critics]
        )
