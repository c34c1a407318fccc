"""The SeMAIL paper's baselines that have no world model."""

from semail_jax.agents.model_free.cloning import CloningAgent
from semail_jax.agents.model_free.da_dac import DaDacAgent
from semail_jax.agents.model_free.disentangail import DisentangailAgent

__all__ = ["CloningAgent", "DaDacAgent", "DisentangailAgent"]
