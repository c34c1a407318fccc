"""Trust region policy optimisation on vector observations, as one pure step.

Arrays are [episodes, time, ...], and each device holds some of the episodes.
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import distrax
import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.advantages import standardised_advantages
from semail_jax.agents.base import DEVICES, Metrics, Params
from semail_jax.config import TrpoConfig
from semail_jax.networks.mlp import MLP

CONJUGATE_STEPS = 10
DAMPING = 1e-3
STEP_SHARES = tuple(0.8**tries for tries in range(12))


class Experience(NamedTuple):
    observations: jax.Array
    actions: jax.Array  # taken from all of them but the last
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Trpo:
    config: TrpoConfig
    action_dim: int
    cut: bool = False  # whether practice episodes stop before the task's own would

    @property
    def network(self) -> MLP:
        return MLP(self.action_dim, self.config.width, layers=2, activation=jnp.tanh)

    def init(self, key: jax.Array, observation: jax.Array) -> Params:
        mean = self.network.init(key, observation)
        mean["params"]["Dense_2"]["kernel"] *= 0.01  # so that no direction is favoured at first
        return {
            "mean": mean,
            "log_std": jnp.log(jnp.full(self.action_dim, self.config.initial_std)),
        }

    def policy(self, params: Params, observations: jax.Array) -> distrax.MultivariateNormalDiag:
        mean = jnp.asarray(self.network.apply(params["mean"], observations))
        return distrax.MultivariateNormalDiag(mean, self._std(params))

    @jax.default_matmul_precision("highest")
    def update(self, params: Params, experience: Experience) -> tuple[Params, Metrics]:
        """The longest natural gradient step that gains within the KL bound, or else none."""
        config = self.config
        observations, actions = experience.observations[:, :-1], experience.actions
        before = self.policy(params, observations)
        advantages = standardised_advantages(
            experience.observations,
            experience.rewards,
            config.discount,
            config.advantage_lambda,
            self.cut,
        )

        def gain(params: Params) -> jax.Array:
            shift = self.policy(params, observations).log_prob(actions) - before.log_prob(actions)
            return (jnp.expm1(shift) * advantages).mean()

        def divergence(params: Params) -> jax.Array:
            return jnp.mean(before.kl_divergence(self.policy(params, observations)))

        step = _natural_step(params, gain, divergence, config.max_kl)
        tries = jax.vmap(lambda share: optax.tree.add_scale(params, share, step))(
            jnp.array(STEP_SHARES)
        )
        gains, divergences = _mean(jax.lax.map(lambda one: (gain(one), divergence(one)), tries))
        allowed = (gains > 0) & (divergences <= config.max_kl)  # and so not NaN
        params, kl = jax.tree.map(
            lambda tried, old: jnp.where(allowed.any(), tried[allowed.argmax()], old),
            (tries, divergences),
            (params, 0.0),
        )
        return params, {"policy_kl": kl, "policy_std": self._std(params).mean()}

    def _std(self, params: Params) -> jax.Array:
        return jnp.hypot(jnp.exp(params["log_std"]), self.config.min_std)


def _natural_step(params: Params, gain: Callable, divergence: Callable, max_kl: float) -> Params:
    """Solves Fisher @ step = gradient, and scales it to the bound's quadratic approximation."""
    _, curvature = jax.linearize(jax.grad(divergence), params)

    def fisher_times(direction: Params) -> Params:
        return optax.tree.add_scale(_mean(curvature(direction)), DAMPING, direction)

    gradient = _mean(jax.grad(gain)(params))
    direction, _ = jax.scipy.sparse.linalg.cg(fisher_times, gradient, maxiter=CONJUGATE_STEPS)
    length = jnp.sqrt(2 * max_kl / optax.tree.vdot(direction, fisher_times(direction)))
    return optax.tree.scale(length, direction)


def _mean(tree: Params) -> Params:
    return jax.lax.pmean(tree, DEVICES)
