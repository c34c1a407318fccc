"""Imitation of action-free video from another domain: GAIL, TPIL, TPIL-ID and TPIL-ID-VDB."""

from semail_jax.agents.third_person.agent import ThirdPersonAgent

__all__ = ["ThirdPersonAgent"]
