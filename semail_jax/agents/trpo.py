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
import rlax

from semail_jax.agents.base import DEVICES, Metrics, Params
from semail_jax.config import TrpoConfig
from semail_jax.networks.mlp import MLP

CONJUGATE_STEPS = 10
DAMPING = 1e-3
STEP_SHARES = tuple(0.8**tries for tries in range(12))
RIDGE = 1e-3


class Experience(NamedTuple):
    observations: jax.Array
    actions: jax.Array  # taken from them
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Trpo:
    config: TrpoConfig
    action_dim: int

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
        observations, actions, _ = experience
        before, advantages = self.policy(params, observations), self._advantages(experience)

        def gain(params: Params) -> jax.Array:
            shift = self.policy(params, observations).log_prob(actions) - before.log_prob(actions)
            return (jnp.expm1(shift) * advantages).mean()

        def divergence(params: Params) -> jax.Array:
            return jnp.mean(before.kl_divergence(self.policy(params, observations)))

        step = _natural_step(params, gain, divergence, self.config.max_kl)
        tries = jax.vmap(lambda share: optax.tree.add_scale(params, share, step))(
            jnp.array(STEP_SHARES)
        )
        gains, divergences = _mean(jax.lax.map(lambda one: (gain(one), divergence(one)), tries))
        allowed = (gains > 0) & (divergences <= self.config.max_kl)  # and so not NaN
        params, kl = jax.tree.map(
            lambda tried, old: jnp.where(allowed.any(), tried[allowed.argmax()], old),
            (tries, divergences),
            (params, 0.0),
        )
        return params, {"policy_kl": kl, "policy_std": self._std(params).mean()}

    def _std(self, params: Params) -> jax.Array:
        return jnp.hypot(jnp.exp(params["log_std"]), self.config.min_std)

    def _advantages(self, experience: Experience) -> jax.Array:
        """Generalised advantages over a fixed horizon, standardised."""
        discounts = jnp.full(experience.rewards.shape[1], self.config.discount)

        def of_episode(rewards: jax.Array, values: jax.Array, lambda_: float) -> jax.Array:
            estimate = rlax.truncated_generalized_advantage_estimation
            return jnp.asarray(estimate(rewards, discounts, lambda_, jnp.append(values, 0)))

        over_episodes = jax.vmap(of_episode, (0, 0, None))
        returns = over_episodes(experience.rewards, jnp.zeros_like(experience.rewards), 1.0)
        values = _fitted_values(experience.observations, returns)
        advantages = over_episodes(experience.rewards, values, self.config.advantage_lambda)
        advantages -= _mean(advantages.mean())
        return advantages * jax.lax.rsqrt(_mean(jnp.square(advantages).mean()) + 1e-12)


def _natural_step(params: Params, gain: Callable, divergence: Callable, max_kl: float) -> Params:
    """Solves Fisher @ step = gradient, and scales it to the bound's quadratic approximation."""
    _, curvature = jax.linearize(jax.grad(divergence), params)

    def fisher_times(direction: Params) -> Params:
        return optax.tree.add_scale(_mean(curvature(direction)), DAMPING, direction)

    gradient = _mean(jax.grad(gain)(params))
    direction, _ = jax.scipy.sparse.linalg.cg(fisher_times, gradient, maxiter=CONJUGATE_STEPS)
    length = jnp.sqrt(2 * max_kl / optax.tree.vdot(direction, fisher_times(direction)))
    return optax.tree.scale(length, direction)


def _fitted_values(observations: jax.Array, returns: jax.Array) -> jax.Array:
    """The baseline: ridge regression on the observation, its squares, and a cubic in time."""
    time = jnp.broadcast_to(jnp.linspace(0, 1, returns.shape[1]), returns.shape)[..., None]
    features = jnp.concatenate([observations, observations**2, time ** jnp.arange(4)], -1)
    rows = jax.lax.collapse(features, 0, 2)
    gram, moment = _mean((rows.T @ rows / len(rows), rows.T @ returns.ravel() / len(rows)))
    return features @ jnp.linalg.solve(gram + RIDGE * jnp.eye(len(gram)), moment)


def _mean(tree: Params) -> Params:
    return jax.lax.pmean(tree, DEVICES)
