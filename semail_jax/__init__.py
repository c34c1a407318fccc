"""Imitation learning from pixels full of distractors."""

from semail_jax.config import Config
from semail_jax.data.demos import load_demos
from semail_jax.envs.env import make_env
from semail_jax.envs.tasks import Readings, Task
from semail_jax.errors import UserError
from semail_jax.experts.train import train_expert
from semail_jax.policy import load_policy
from semail_jax.presets import make_config
from semail_jax.training.loop import train
from semail_jax.training.result import evaluate

__all__ = [
    "Config",
    "Readings",
    "Task",
    "UserError",
    "evaluate",
    "load_demos",
    "load_policy",
    "make_config",
    "make_env",
    "train",
    "train_expert",
]
