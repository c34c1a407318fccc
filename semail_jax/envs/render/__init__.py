"""A JAX ray caster for MuJoCo's primitives."""

from semail_jax.envs.render.renderer import Renderer

__all__ = ["Renderer"]
