"""Finds the nearest geom along each ray, and the surface there."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from semail_jax.envs.render.shapes import FAR, SHAPES, Shape
from semail_jax.envs.render.vector import Vector
from semail_jax.errors import UserError

NOTHING = -1  # the geom id of a ray that hits none
VISIBLE_GROUPS = 3  # MuJoCo draws groups 0 to 2 by default


class Hits(NamedTuple):
    geom: jax.Array
    distance: jax.Array


class Surface(NamedTuple):
    point: Vector
    normal: Vector
    local_point: Vector  # in the geom's frame


def visible_geoms(model: mujoco.MjModel) -> np.ndarray:
    return np.flatnonzero((model.geom_group < VISIBLE_GROUPS) & (geom_rgba(model)[:, 3] > 0))


def require_drawable(model: mujoco.MjModel, camera: int) -> None:
    if model.cam_projection[camera] != mujoco.mjtProjection.mjPROJ_PERSPECTIVE:
        raise UserError("The first camera must have a perspective projection.")
    if model.nskin or model.nflex:
        raise UserError("Skins and flexes cannot be drawn. Build the body from geoms.")
    for geom in visible_geoms(model):
        if model.geom_type[geom] not in SHAPES:
            kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
            raise UserError(
                f"Geom {model.geom(geom).name or int(geom)!r} is a {kind}, which cannot be drawn. "
                "Use planes, spheres, capsules, ellipsoids, cylinders and boxes."
            )


def geom_rgba(model: mujoco.MjModel) -> np.ndarray:
    """A geom's own colour wins over its material's unless it is MuJoCo's default grey."""
    rgba = model.geom_rgba.copy()
    inherits = (model.geom_matid >= 0) & np.all(rgba == [0.5, 0.5, 0.5, 1], axis=1)
    rgba[inherits] = model.mat_rgba[model.geom_matid[inherits]]
    return rgba


def cast(model: mujoco.MjModel, poses: Any, origin: Vector, direction: Vector) -> Hits:
    """Keeps one integer a ray: the bits of a positive float order as the float does, and the
    geom id replaces the lowest of them, so a single `minimum` tracks both."""
    id_mask = 2 ** int(model.ngeom).bit_length() - 1
    geoms = visible_geoms(model)
    sizes = jnp.asarray(model.geom_size, jnp.float32)

    def pack(distance: jax.Array, geom: jax.Array | int) -> jax.Array:
        return (distance.view(jnp.int32) & ~id_mask) | (geom - NOTHING)

    def nearer(shape: Shape, nearest: jax.Array, geom: jax.Array) -> tuple[jax.Array, None]:
        rotation = poses.geom_xmat[geom]
        local_origin = (origin - Vector.of(poses.geom_xpos[geom])).unrotated(rotation)
        distance = shape.distance(
            local_origin, direction.unrotated(rotation), Vector.of(sizes[geom])
        )
        return jnp.minimum(nearest, pack(distance, geom)), None

    # Just short of FAR, so that no miss can claim the ray.
    nearest = pack(jnp.full(direction.x.shape, FAR / 2, jnp.float32), NOTHING)
    for kind in np.unique(model.geom_type[geoms]):
        same_kind = geoms[model.geom_type[geoms] == kind].astype(np.int32)
        nearest, _ = jax.lax.scan(jax.tree_util.Partial(nearer, SHAPES[kind]), nearest, same_kind)
    return Hits((nearest & id_mask) + NOTHING, (nearest & ~id_mask).view(jnp.float32))


def per_ray(table: jax.Array | np.ndarray, geom: jax.Array) -> jax.Array:
    """Looks up [geoms, ...] as [..., rays], zero for a miss. Selects vectorise; a gather won't."""
    values = jnp.zeros((*table.shape[1:], 1), jnp.float32)
    for index, row in enumerate(table):
        values = jnp.where(geom == index, jnp.asarray(row, jnp.float32)[..., None], values)
    return values


def surface_at(
    model: mujoco.MjModel, poses: Any, origin: Vector, direction: Vector, hits: Hits
) -> Surface:
    point = origin + direction.scaled(jnp.where(hits.geom == NOTHING, 0, hits.distance))
    rotation = per_ray(poses.geom_xmat, hits.geom)
    size = Vector.of(per_ray(model.geom_size, hits.geom))
    local_point = (point - Vector.of(per_ray(poses.geom_xpos, hits.geom))).unrotated(rotation)
    kinds = per_ray(model.geom_type, hits.geom)
    normal = local_point
    for kind in np.unique(model.geom_type[visible_geoms(model)]):
        normal = SHAPES[kind].normal(local_point, size).where(kinds == kind, normal)
    return Surface(point, normal.rotated(rotation).unit(), local_point)
