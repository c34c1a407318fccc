"""A batch of episodes in one scan: physics, rendering, background and policy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from semail_jax.envs.env import PixelEnv
from semail_jax.keys import split_each


class Step(NamedTuple):
    """One row of each episode in a batch, or with a time axis after the first, whole episodes."""

    image: Any  # arrays, on the device while playing and on the host afterwards
    action: Any  # it produced `image`, `reward` and `state`
    reward: Any
    state: Any  # an `EnvState`, or from Gymnasium a `HostState`


class Playing(NamedTuple):
    step: Step
    memory: Any  # the policy's
    keys: jax.Array


Policy = Callable[[Any, Step, jax.Array], tuple[Any, jax.Array]]  # -> memory, actions


def begin(env: PixelEnv, memory: Any, background: jax.Array | None, keys: jax.Array) -> Playing:
    """Resets one episode a key. An episode depends on its own key alone."""
    reset_keys, keys = split_each(keys, 2)
    state = jax.vmap(env.reset)(reset_keys)
    image = jax.vmap(env.image, (0, None))(state, background)
    step = Step(image, jnp.zeros((len(keys), env.action_dim)), jnp.zeros(len(keys)), state)
    return Playing(step, memory, keys)


def play(
    env: PixelEnv, policy: Policy, playing: Playing, background: jax.Array | None, steps: int
) -> tuple[Playing, Step]:
    """Continues the episodes, and returns their new rows as [episodes, steps, ...]."""

    def advance(playing: Playing, _: None) -> tuple[Playing, Step]:
        policy_keys, keys = split_each(playing.keys, 2)
        memory, action = policy(playing.memory, playing.step, policy_keys)
        state, reward = jax.vmap(env.step)(playing.step.state, action)
        step = Step(jax.vmap(env.image, (0, None))(state, background), action, reward, state)
        return Playing(step, memory, keys), step

    playing, rows = jax.lax.scan(advance, playing, length=steps)
    return playing, jax.tree.map(lambda field: field.swapaxes(0, 1), rows)
