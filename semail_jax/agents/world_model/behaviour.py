"""Adversarial imitation in the task model's imagination: the actor and the discriminator."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax

from semail_jax.agents import adversarial
from semail_jax.agents.base import DEVICES, Metrics, Params
from semail_jax.agents.world_model.trace import Trace
from semail_jax.config import Config
from semail_jax.keys import normal_each
from semail_jax.networks.actor import Actor
from semail_jax.networks.mlp import MLP
from semail_jax.networks.rssm import RSSM, Latent


@dataclasses.dataclass(frozen=True)
class Behaviour:
    config: Config
    action_dim: int

    @property
    def rssm(self) -> RSSM:
        return RSSM(self.config.model.task_memory, self.config.model.stochastic)

    @property
    def actor(self) -> Actor:
        own = self.config.behaviour
        layers = MLP(
            2 * self.action_dim, own.width, own.actor_layers, getattr(jax.nn, own.actor_activation)
        )
        return Actor(layers, own.initial_std, own.min_std)

    @property
    def discriminator(self) -> MLP:
        own = self.config.behaviour
        # With no parent, it can also judge from within the world model's loss.
        return MLP(1, own.width, own.discriminator_layers, parent=None)

    def init(self, key: jax.Array, example: Trace) -> dict[str, Params]:
        actor_key, discriminator_key = jax.random.split(key)
        return {
            "actor": self.actor.init(actor_key, example.features),
            "discriminator": self.discriminator.init(discriminator_key, self._judged(example)),
        }

    def act(self, actor: Params, features: jax.Array, noise: jax.Array | float = 0.0) -> jax.Array:
        return jnp.asarray(self.actor.apply(actor, jax.lax.stop_gradient(features), noise))

    def rewards(self, discriminator: Params, trace: Trace) -> jax.Array:
        logits = self.logits(jax.lax.stop_gradient(discriminator), trace)
        return adversarial.REWARDS[self.config.behaviour.reward](logits)

    def logits(self, discriminator: Params, trace: Trace) -> jax.Array:
        return self._logits(discriminator, self._judged(trace))

    def imagine(self, actor: Params, rssm: Params, starts: jax.Array, keys: jax.Array) -> Trace:
        """Rolls the policy out under the prior: the starts, then `horizon` imagined states."""
        stochastic, steps = self.config.model.stochastic, self.config.behaviour.horizon + 1
        noise = normal_each(keys, len(starts) // len(keys), steps, self.action_dim + stochastic)

        def step(latent: Latent, noise: jax.Array) -> tuple[Any, Trace]:
            action_noise, state_noise = jnp.split(noise, [self.action_dim], -1)
            action = self.act(actor, latent.features, action_noise)
            following = self.rssm.apply(rssm, latent, action, state_noise, method="imagine")
            return following, Trace(latent.features, action)

        noise = jax.lax.collapse(noise, 0, 2).swapaxes(0, 1)
        return jax.lax.scan(step, Latent.of(starts, stochastic), noise)[1]

    def actor_regulariser(
        self, actor: Params, expert: Trace, imagined: Trace
    ) -> tuple[jax.Array, Metrics]:
        own = self.config.behaviour
        total, metrics = jnp.zeros(()), {}
        if own.cloning_weight:
            error = self.act(actor, expert.features) - expert.actions
            metrics["cloning_loss"] = jnp.square(error).sum(-1).mean()
            total += own.cloning_weight * metrics["cloning_loss"]
        if own.saturation_penalty:  # a saturated tanh passes no gradient
            total += (
                own.saturation_penalty * jnp.square(jnp.arctanh(0.9999 * imagined.actions)).mean()
            )
        return total, metrics

    def discriminator_loss(
        self, discriminator: Params, expert: Trace, imagined: Trace, keys: jax.Array
    ) -> tuple[jax.Array, Metrics]:
        """Equation 7 and its gradient penalty."""
        shown, played = self._judged(expert), jax.lax.stop_gradient(self._judged(imagined))
        expert_logits, policy_logits = (
            self._logits(discriminator, side) for side in (shown, played)
        )
        loss = adversarial.discriminator_loss(expert_logits, policy_logits)
        penalty = self.gradient_penalty(discriminator, _interpolate(shown, played, keys))
        metrics = {"discriminator_loss": loss, "gradient_penalty": penalty}
        metrics |= adversarial.verdicts(expert_logits, policy_logits)
        return loss + self.config.behaviour.penalty_weight * penalty, metrics

    def gradient_penalty(self, discriminator: Params, judged: jax.Array) -> jax.Array:
        if self.config.behaviour.penalty == "weights":  # as in the authors' code
            gradient = jax.grad(lambda params: self._logits(params, judged).mean())(discriminator)
            return jnp.square(optax.tree.norm(jax.lax.pmean(gradient, DEVICES)) - 1)
        logits = functools.partial(self._logits, discriminator)
        return adversarial.squared_slopes(logits, judged).mean()

    def _judged(self, trace: Trace) -> jax.Array:
        return jnp.concatenate(trace, -1) if self.config.behaviour.judge_actions else trace.features

    def _logits(self, discriminator: Params, judged: jax.Array) -> jax.Array:
        return jnp.asarray(self.discriminator.apply(discriminator, judged))[..., 0]


def _interpolate(expert: jax.Array, policy: jax.Array, keys: jax.Array) -> jax.Array:
    """Moves each expert row a random way towards an imagined one that shares its key."""

    def by_key(rows: jax.Array) -> jax.Array:
        return rows.swapaxes(0, 1).reshape(len(keys), -1, rows.shape[-1])

    def mix(expert: jax.Array, policy: jax.Array, key: jax.Array) -> jax.Array:
        partner_key, share_key = jax.random.split(key)
        partners = jax.random.choice(partner_key, policy, (len(expert),))
        return expert + jax.random.uniform(share_key, (len(expert), 1)) * (partners - expert)

    return jax.vmap(mix)(by_key(expert), by_key(policy), keys)
