"""Imitation learners, behind one interface."""

from semail_jax.agents.base import Agent
from semail_jax.agents.world_model import WorldModelAgent
from semail_jax.config import Config
from semail_jax.envs.tasks import get_task


def make_agent(config: Config, action_dim: int | None = None) -> Agent:
    return WorldModelAgent(config, action_dim or get_task(config.task).action_dim)
