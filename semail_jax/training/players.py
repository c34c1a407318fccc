"""Who chooses the actions in an episode."""

import enum
import functools
from typing import Any

import jax
import jax.numpy as jnp

from semail_jax.agents.base import Agent, OnPolicy
from semail_jax.envs.env import PixelEnv
from semail_jax.envs.rollout import Step
from semail_jax.experts.policy import Expert
from semail_jax.keys import normal_each


class Player(enum.IntEnum):
    RANDOM = 0
    EXPERT = 1
    EXPLORING_AGENT = 2
    AGENT = 3


class Players:
    """All of them as one function, because MJX compiles slowly and so must compile once."""

    def __init__(self, env: PixelEnv, expert: Expert | None, agent: Agent | None) -> None:
        self._env, self.expert, self._agent = env, expert, agent

    def initial_memory(self, batch: int) -> Any:
        return None if self._agent is None else self._agent.initial_memory(batch)

    def act(
        self, player: jax.Array, state: Any, memory: Any, step: Step, keys: jax.Array
    ) -> tuple[Any, jax.Array]:
        env, agent = self._env, self._agent
        uniform = functools.partial(jax.random.uniform, shape=(env.action_dim,), minval=-1)
        actions, observed = jax.vmap(uniform)(keys), jax.vmap(env.observe)(step.state)
        if self.expert is not None:
            noise = env.task.expert_noise * normal_each(keys, env.action_dim)
            shown = jnp.clip(self.expert(observed) + noise, -1, 1)
            actions = jnp.where(player == Player.EXPERT, shown, actions)
        if agent is None:
            return memory, actions
        explore = player == Player.EXPLORING_AGENT
        seen = observed if isinstance(agent, OnPolicy) else step.image
        memory, learned = agent.act(state, memory, seen, step.action, keys, explore)
        return memory, jnp.where(explore | (player == Player.AGENT), learned, actions)
