"""Turns one environment's poses into an image or a segmentation."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from jax.lax import optimization_barrier

from semail_jax.envs.render.raycast import NOTHING, cast, require_drawable, surface_at
from semail_jax.envs.render.shading import pack_rgb, shade, sky, unpack_rgb
from semail_jax.envs.render.vector import Vector


@dataclasses.dataclass(frozen=True)
class Renderer:
    """`poses` is an `mjx.Data` whose geoms, cameras and lights are placed."""

    model: mujoco.MjModel
    size: int = 64
    camera: int = 0
    antialias: int = 1  # rays along each side of a pixel
    shadows: bool = False
    see_through: tuple[int, ...] = ()  # geoms that show the backdrop, as the sky does

    def __post_init__(self) -> None:
        require_drawable(self.model, self.camera)

    def image(self, poses: Any, backdrop: jax.Array | None = None) -> jax.Array:
        """uint8 [size, size, 3]. `backdrop` is the same, or grey with one channel."""
        # XLA on a CPU would fuse all shading into the interleaving of the three channels, and
        # run it unvectorised, once a channel. A loop's packed output is a boundary that it keeps.
        loops = max(self.antialias**2, 2)
        rays = self._camera_rays(self.antialias).reshape(3, loops, -1).swapaxes(0, 1)
        behind = None
        if backdrop is not None:
            channels = jnp.broadcast_to(backdrop, (self.size, self.size, 3)).astype(jnp.int32)
            behind = pack_rgb(*jnp.moveaxis(channels, -1, 0)).ravel()
            behind = jnp.tile(behind, self.antialias**2).reshape(loops, -1)
        packed = jax.lax.map(lambda band: self._colours(poses, *band), (rays, behind))
        samples = unpack_rgb(packed.reshape(-1, self.size, self.size))
        means = [(sum(channel) + len(channel) // 2) // len(channel) for channel in samples]
        return jnp.stack(means, axis=-1).astype(jnp.uint8)

    def segmentation(self, poses: Any) -> jax.Array:
        """The geom id at each pixel's centre, or -1."""
        hits = cast(self.model, poses, *self._in_world(poses, self._camera_rays(antialias=1)))
        return hits.geom.reshape(self.size, self.size)

    def _colours(self, poses: Any, rays: jax.Array, behind: jax.Array | None) -> jax.Array:
        # Without the barriers, XLA on a CPU joins the stages in a loop that it cannot vectorise.
        origin, direction = optimization_barrier(self._in_world(poses, rays))
        hits = cast(self.model, poses, origin, direction)
        surface = optimization_barrier(surface_at(self.model, poses, origin, direction, hits))
        to_viewer = Vector.of(poses.cam_xmat[self.camera][:, 2])
        colour = _quantised(shade(self.model, poses, surface, hits.geom, to_viewer, self.shadows))
        hidden = hits.geom == NOTHING
        if behind is None:
            return jnp.where(hidden, _quantised(sky(self.model, direction)), colour)
        for geom in self.see_through:
            hidden |= hits.geom == geom
        return jnp.where(hidden, behind, colour)

    def _in_world(self, poses: Any, rays: jax.Array | np.ndarray) -> tuple[Vector, Vector]:
        direction = Vector.of(rays).rotated(poses.cam_xmat[self.camera])
        return Vector.of(poses.cam_xpos[self.camera]), direction

    def _camera_rays(self, antialias: int) -> np.ndarray:
        """[3, rays], ordered by place within the pixel, then row, then column."""
        within = (np.arange(antialias) + 0.5) / antialias
        pixels = np.arange(self.size)
        down, across, row, column = np.meshgrid(within, within, pixels, pixels, indexing="ij")
        reach = np.tan(np.radians(self.model.cam_fovy[self.camera]) / 2)
        x = reach * (2 * (column + across).ravel() / self.size - 1)
        y = reach * (1 - 2 * (row + down).ravel() / self.size)
        return np.stack([x, y, -np.ones_like(x)])


def _quantised(colour: Vector) -> jax.Array:
    levels = jax.tree.map(lambda channel: jnp.clip(channel, 0, 1) * 255 + 0.5, colour)
    return pack_rgb(*(level.astype(jnp.int32) for level in jax.tree.leaves(levels)))
