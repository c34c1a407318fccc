"""Adversarial imitation in the task model's imagination."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.base import DEVICES, Metrics, Params
from semail_jax.agents.world_model import losses
from semail_jax.config import BehaviourConfig
from semail_jax.keys import normal_each, split_each
from semail_jax.networks.actor import Actor
from semail_jax.networks.mlp import MLP
from semail_jax.networks.rssm import Latent

Dynamics = Callable[[Latent, jax.Array, jax.Array], Latent]  # of state, action, noise


class Pairs(NamedTuple):
    """Task states with the actions taken from them, [time, batch, ...]."""

    features: jax.Array
    actions: jax.Array

    @property
    def joined(self) -> jax.Array:
        return jnp.concatenate(self, -1)


@dataclasses.dataclass(frozen=True)
class Behaviour:
    """The actor, the discriminator and the critic, and a loss for each."""

    config: BehaviourConfig
    action_dim: int

    @property
    def actor(self) -> Actor:
        config = self.config
        return Actor(
            self.action_dim, config.width, config.actor_layers, config.initial_std, config.min_std
        )

    @property
    def discriminator(self) -> MLP:
        return MLP(1, self.config.width, self.config.discriminator_layers)

    @property
    def critic(self) -> MLP:
        return MLP(1, self.config.width, self.config.critic_layers)

    def init(self, key: jax.Array, features: jax.Array) -> dict[str, Params]:
        actor_key, discriminator_key, critic_key = jax.random.split(key, 3)
        pair = Pairs(features, jnp.zeros((len(features), self.action_dim)))
        params = {
            "actor": self.actor.init(actor_key, features),
            "discriminator": self.discriminator.init(discriminator_key, pair.joined),
        }
        if self.config.bootstrap:
            params["critic"] = self.critic.init(critic_key, features)
        return params

    def act(self, actor: Params, features: jax.Array, noise: jax.Array | float = 0.0) -> jax.Array:
        return jnp.asarray(self.actor.apply(actor, features, noise))

    def logits(self, discriminator: Params, joined: jax.Array) -> jax.Array:
        return jnp.asarray(self.discriminator.apply(discriminator, joined))[..., 0]

    def values(self, critic: Params, features: jax.Array) -> jax.Array:
        return jnp.asarray(self.critic.apply(critic, features))[..., 0]

    def loss(
        self,
        params: dict[str, Params],
        target_critic: Params,
        dynamics: Dynamics,
        posteriors: Latent,
        expert: Pairs,
        keys: jax.Array,
    ) -> tuple[jax.Array, Metrics]:
        """The sum of the three losses, each of which reaches only its own parameters."""
        config = self.config
        frozen = jax.lax.stop_gradient
        imagination_keys, penalty_keys = split_each(keys, 2)
        imagined, next_features = self.imagine(
            params["actor"], dynamics, posteriors, imagination_keys
        )

        rewards = losses.REWARDS[config.reward](
            self.logits(frozen(params["discriminator"]), imagined.joined)
        )
        next_values = jnp.zeros_like(rewards)
        if config.bootstrap:
            next_values = self.values(target_critic, next_features) / (1 - config.discount)
        returns = losses.imagined_returns(
            rewards, next_values, config.discount, config.return_lambda
        )
        weights = config.discount ** jnp.arange(config.horizon)[:, None]
        metrics = {"imagined_reward": rewards.mean(), "actor_loss": -(weights * returns).mean()}
        total = metrics["actor_loss"]

        if config.cloning_weight:
            error = self.act(params["actor"], expert.features) - expert.actions
            metrics["cloning_loss"] = jnp.square(error).sum(-1).mean()
            total += config.cloning_weight * metrics["cloning_loss"]
        if config.bootstrap:
            # The critic predicts reward per step, which keeps its outputs near unit size.
            values = self.values(params["critic"], frozen(imagined.features))
            error = values - frozen(returns) * (1 - config.discount)
            metrics["critic_loss"] = (weights * jnp.square(error)).mean()
            total += metrics["critic_loss"]

        discriminator, policy = params["discriminator"], frozen(imagined.joined)
        expert_logits = self.logits(discriminator, expert.joined)
        policy_logits = self.logits(discriminator, policy)
        metrics["expert_probability"] = jax.nn.sigmoid(expert_logits).mean()
        metrics["discriminator_loss"] = losses.discriminator_loss(expert_logits, policy_logits)
        metrics["gradient_penalty"] = self.gradient_penalty(
            discriminator, _interpolate(expert.joined, policy, penalty_keys)
        )
        total += metrics["discriminator_loss"] + config.penalty_weight * metrics["gradient_penalty"]
        return total, metrics

    def imagine(
        self, actor: Params, dynamics: Dynamics, posteriors: Latent, keys: jax.Array
    ) -> tuple[Pairs, jax.Array]:
        """Rolls the policy out from a window's posteriors, the last one aside.

        Returns the pairs and the features that follow them. Starts that share a key stay
        adjacent along the batch axis.
        """
        stride = self.config.start_stride
        first = min(stride // 2, len(posteriors.sample) - 2)
        starts = jax.tree.map(
            lambda field: jax.lax.collapse(field[first:-1:stride].swapaxes(0, 1), 0, 2), posteriors
        )
        count, stochastic = starts.sample.shape
        noise = normal_each(
            keys, count // len(keys), self.config.horizon, self.action_dim + stochastic
        )

        def step(latent: Latent, noise: jax.Array) -> tuple[Latent, tuple[jax.Array, jax.Array]]:
            action_noise, state_noise = jnp.split(noise, [self.action_dim], -1)
            action = self.act(actor, jax.lax.stop_gradient(latent.features), action_noise)
            latent = dynamics(latent, action, state_noise)
            return latent, (action, latent.features)

        _, (actions, following) = jax.lax.scan(
            step, starts, jax.lax.collapse(noise, 0, 2).swapaxes(0, 1)
        )
        return Pairs(jnp.concatenate([starts.features[None], following[:-1]]), actions), following

    def gradient_penalty(self, discriminator: Params, joined: jax.Array) -> jax.Array:
        if self.config.penalty == "weights":  # as in the authors' code
            gradient = jax.grad(lambda params: self.logits(params, joined).mean())(discriminator)
            return jnp.square(optax.tree.norm(jax.lax.pmean(gradient, DEVICES)) - 1)
        gradient = jax.grad(lambda inputs: self.logits(discriminator, inputs).sum())(joined)
        return jnp.square(gradient).sum(-1).mean()


def _interpolate(expert: jax.Array, policy: jax.Array, keys: jax.Array) -> jax.Array:
    """Moves each expert pair a random way towards an imagined pair that shares its key."""

    def mix(expert: jax.Array, policy: jax.Array, key: jax.Array) -> jax.Array:
        partner_key, share_key = jax.random.split(key)
        partners = jax.random.choice(partner_key, jax.lax.collapse(policy, 0, 2), (len(expert),))
        return expert + jax.random.uniform(share_key, (len(expert), 1)) * (partners - expert)

    by_key = policy.reshape(len(policy), len(keys), -1, policy.shape[-1])
    return jax.vmap(mix, (1, 1, 0))(expert, by_key, keys)
