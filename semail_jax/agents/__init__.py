"""Imitation learners, behind one interface."""

from semail_jax.agents.base import Agent
from semail_jax.agents.world_model import WorldModelAgent
from semail_jax.config import Config


def make_agent(config: Config, action_dim: int) -> Agent:
    return WorldModelAgent(config, action_dim)
