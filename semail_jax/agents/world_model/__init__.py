"""SeMAIL. V-MAIL and the ablations are settings of the same agent."""

from semail_jax.agents.world_model.agent import WorldModelAgent

__all__ = ["WorldModelAgent"]
