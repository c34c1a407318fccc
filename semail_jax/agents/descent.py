"""The gradient step that learners share."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.base import DEVICES, Params


class Descended(NamedTuple):
    params: Params
    optimiser_state: optax.OptState
    skipped: jax.Array  # 1 if the gradient was not finite, and nothing has changed


def clipped_adam(rate: float, clip: float, halving_steps: int = 0) -> optax.GradientTransformation:
    schedule = (lambda step: rate / (1 + step / halving_steps)) if halving_steps else rate
    return optax.chain(optax.clip_by_global_norm(clip), optax.adam(schedule, eps=1e-7))


def descend(
    optimiser: optax.GradientTransformation,
    params: Params,
    optimiser_state: optax.OptState,
    gradient: Params,
) -> Descended:
    """One step on the mean of the devices' gradients."""
    gradient = jax.lax.pmean(gradient, DEVICES)
    finite = jnp.isfinite(optax.tree.norm(gradient))
    steps, stepped_state = optimiser.update(gradient, optimiser_state)
    stepped = optax.apply_updates(params, steps), stepped_state
    params, optimiser_state = jax.tree.map(
        functools.partial(jnp.where, finite), stepped, (params, optimiser_state)
    )
    return Descended(params, optimiser_state, jnp.float32(~finite))
