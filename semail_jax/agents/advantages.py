"""Generalised advantages, against a value function that is fitted to one batch of episodes.

Arrays are [episodes, time, ...], and each device holds some of the episodes.
"""

import jax
import jax.numpy as jnp
import rlax

from semail_jax.agents.base import DEVICES

DIRECTIONS = 128  # their squares span every quadratic of up to 15 numbers
FEATURE_LIMIT = 5.0  # in deviations
RIDGE = 1e-3
FITS = 4  # each values the episodes' ends by the one before


def standardised_advantages(
    observations: jax.Array, rewards: jax.Array, discount: float, lambda_: float, cut: bool
) -> jax.Array:
    """`observations` end with the one that the last action led to.

    If episodes are `cut` short, that one has a value too, or a fall just past the cut would cost
    nothing. If they have ended it has none, and a state's value depends on the time that is left.
    """
    rewards = rewards - episode_mean(rewards)
    discounts = jnp.full(rewards.shape[1], discount)

    def advantages(values: jax.Array, lambda_: float) -> jax.Array:
        estimate = jax.vmap(rlax.truncated_generalized_advantage_estimation, (0, None, None, 0))
        return jnp.asarray(estimate(rewards, discounts, lambda_, values))

    features = _quadratic_features(observations)
    if not cut:
        left = jnp.broadcast_to(jnp.linspace(1, 0, features.shape[1]), features.shape[:2])
        features = jnp.concatenate([features, left[..., None] ** jnp.arange(1, 4)], -1)
        features = features.at[:, -1].set(0)
    rows = jax.lax.collapse(features[:, :-1], 0, 2)
    gram = jax.lax.pmean(rows.T @ rows / len(rows), DEVICES) + RIDGE * jnp.eye(rows.shape[1])
    values = jnp.zeros(features.shape[:2])
    for _ in range(FITS if cut else 1):
        returns = values[:, :-1] + advantages(values, 1.0)
        moment = jax.lax.pmean(rows.T @ returns.ravel() / len(rows), DEVICES)
        values = features @ jnp.linalg.solve(gram, moment)
    return _standardised(advantages(values, lambda_))


def _quadratic_features(observations: jax.Array) -> jax.Array:
    """With cross terms: whether a cart is safe depends on its position times its velocity."""
    scaled = jnp.clip(_standardised(observations), -FEATURE_LIMIT, FEATURE_LIMIT)
    size = scaled.shape[-1]
    directions = jax.random.normal(jax.random.key(0), (size, DIRECTIONS)) / size**0.5
    squares = jnp.square(scaled @ directions) / DIRECTIONS**0.5
    return jnp.concatenate([jnp.ones_like(scaled[..., :1]), scaled, squares], -1)


def _standardised(values: jax.Array) -> jax.Array:
    centred = values - episode_mean(values)
    return centred * jax.lax.rsqrt(episode_mean(jnp.square(centred)) + 1e-8)


def episode_mean(values: jax.Array) -> jax.Array:
    """Over every step of every device's episodes."""
    return jax.lax.pmean(values.mean((0, 1)), DEVICES)
