"""Imitation learners, behind one interface."""

from semail_jax.agents.base import Agent
from semail_jax.agents.cloning import CloningAgent
from semail_jax.agents.third_person import ThirdPersonAgent
from semail_jax.agents.world_model import WorldModelAgent
from semail_jax.config import Config
from semail_jax.envs.tasks import get_task
from semail_jax.presets import is_third_person


def make_agent(config: Config, action_dim: int | None = None) -> Agent:
    task = get_task(config.task)
    action_dim = action_dim or task.action_dim
    if is_third_person(config.method):
        return ThirdPersonAgent(config, action_dim, task.observation_size)
    return (CloningAgent if config.method == "bc" else WorldModelAgent)(config, action_dim)
