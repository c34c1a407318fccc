"""Who chooses the actions in an episode."""

import dataclasses
import enum
import functools
from typing import Any

import jax
import jax.numpy as jnp

from semail_jax.agents.base import Agent


class Player(enum.IntEnum):
    RANDOM = 0
    EXPERT = 1
    EXPLORING_AGENT = 2
    AGENT = 3


@dataclasses.dataclass(frozen=True)
class Players:
    """All of them as one function, because MJX compiles slowly and so must compile once."""

    action_dim: int
    agent: Agent | None

    def initial_memory(self, batch: int) -> Any:
        return None if self.agent is None else self.agent.initial_memory(batch)

    def act(
        self,
        player: jax.Array,
        state: Any,
        memory: Any,
        observations: jax.Array,
        previous_actions: jax.Array,
        expert_actions: jax.Array | None,
        keys: jax.Array,
    ) -> tuple[Any, jax.Array]:
        uniform = functools.partial(jax.random.uniform, shape=(self.action_dim,), minval=-1)
        actions = jax.vmap(uniform)(keys)
        if expert_actions is not None:
            actions = jnp.where(player == Player.EXPERT, expert_actions, actions)
        if self.agent is None:
            return memory, actions
        explore = player == Player.EXPLORING_AGENT
        memory, learned = self.agent.act(
            state, memory, observations, previous_actions, keys, explore
        )
        return memory, jnp.where(explore | (player == Player.AGENT), learned, actions)
