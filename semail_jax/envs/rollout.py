"""Whole episodes in one scan: physics, rendering, background and policy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from semail_jax.envs.env import EnvState, PixelEnv
from semail_jax.keys import numbered_keys, split_each

# (memory, states, images, previous actions, keys) -> (memory, actions), each with a batch axis
Policy = Callable[[Any, EnvState, jax.Array, jax.Array, jax.Array], tuple[Any, jax.Array]]


class Rollout(NamedTuple):
    """Each field is [episodes, horizon + 1, ...], aligned as an `Episode` is."""

    image: jax.Array
    action: jax.Array
    reward: jax.Array
    state: EnvState


def rollout(
    env: PixelEnv, policy: Policy, memory: Any, background: jax.Array | None, keys: jax.Array
) -> Rollout:
    """Plays one episode a key. An episode depends on its own key alone."""
    reset_keys, policy_keys = split_each(keys, 2)

    def advance(carry: tuple, step_keys: jax.Array) -> tuple[tuple, Rollout]:
        memory, state, action, reward = carry
        image = jax.vmap(env.image, (0, None))(state, background)
        memory, next_action = policy(memory, state, image, action, step_keys)
        next_state, next_reward = jax.vmap(env.step)(state, next_action)
        return (memory, next_state, next_action, next_reward), Rollout(image, action, reward, state)

    # One step more than the horizon is simulated and dropped, so the renderer compiles once.
    step_keys = jax.vmap(lambda key: numbered_keys(key, 0, env.horizon + 1), out_axes=1)(
        policy_keys
    )
    no_action, no_reward = jnp.zeros((len(keys), env.action_dim)), jnp.zeros(len(keys))
    start = (memory, jax.vmap(env.reset)(reset_keys), no_action, no_reward)
    _, steps = jax.lax.scan(advance, start, step_keys)
    return jax.tree.map(lambda field: field.swapaxes(0, 1), steps)
