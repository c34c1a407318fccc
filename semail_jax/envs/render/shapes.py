"""Ray distances and surface normals of MuJoCo's primitives, each in its own frame.

A ray is `origin + distance * direction`, and a miss has distance `FAR`. Normals are not
normalised. Sizes are MuJoCo's: radii and half-lengths, with the long axis along z.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from mujoco import mjtGeom

from semail_jax.envs.render.vector import Vector

FAR = 1e9
TINY = 1e-12


class Shape(NamedTuple):
    distance: Callable[[Vector, Vector, Vector], jax.Array]  # of origin, direction, size
    normal: Callable[[Vector, Vector], Vector]  # of point, size


def _ahead(distance: jax.Array, hit: jax.Array) -> jax.Array:
    return jnp.where(hit & (distance > 0), distance, FAR)


def _ball_span(origin: Vector, direction: Vector, radius: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Where a ray enters and leaves a ball. A miss enters no earlier than it leaves."""
    inverse_speed = 1 / (direction.dot(direction) + TINY)
    middle = -origin.dot(direction) * inverse_speed
    closest = origin + direction.scaled(middle)  # more exact in float32 than the discriminant
    half = jnp.sqrt(jnp.maximum(radius**2 - closest.dot(closest), 0) * inverse_speed)
    return middle - half, middle + half


def _slab_span(
    origin: jax.Array, direction: jax.Array, half: jax.Array
) -> tuple[jax.Array, jax.Array]:
    inverse = 1 / jnp.where(direction == 0, TINY, direction)
    middle, reach = -origin * inverse, half * jnp.abs(inverse)
    return middle - reach, middle + reach


def _flat(vector: Vector) -> Vector:
    return Vector(vector.x, vector.y, jnp.zeros_like(vector.z))


def _plane_distance(origin: Vector, direction: Vector, size: Vector) -> jax.Array:
    distance = -origin.z / jnp.minimum(direction.z, -TINY)
    point = origin + direction.scaled(distance)
    within_x = (size.x == 0) | (jnp.abs(point.x) <= size.x)  # a size of zero means endless
    within_y = (size.y == 0) | (jnp.abs(point.y) <= size.y)
    return _ahead(distance, (direction.z < 0) & within_x & within_y)


def _plane_normal(point: Vector, size: Vector) -> Vector:
    zero = jnp.zeros_like(point.z)
    return Vector(zero, zero, zero + 1)


def _sphere_distance(origin: Vector, direction: Vector, size: Vector) -> jax.Array:
    enter, leave = _ball_span(origin, direction, size.x)
    return _ahead(enter, enter < leave)


def _ellipsoid_distance(origin: Vector, direction: Vector, size: Vector) -> jax.Array:
    return _sphere_distance(origin / size, direction / size, size / size)


def _from_capsule_axis(point: Vector, height: jax.Array, size: Vector) -> Vector:
    return Vector(point.x, point.y, point.z - jnp.clip(height, -size.y, size.y))


def _capsule_distance(origin: Vector, direction: Vector, size: Vector) -> jax.Array:
    # The ray meets the capsule where it meets the ball nearest its entry into the endless tube.
    enter, _ = _ball_span(_flat(origin), _flat(direction), size.x)
    height = origin.z + enter * direction.z
    return _sphere_distance(_from_capsule_axis(origin, height, size), direction, size)


def _cylinder_distance(origin: Vector, direction: Vector, size: Vector) -> jax.Array:
    tube_enter, tube_leave = _ball_span(_flat(origin), _flat(direction), size.x)
    slab_enter, slab_leave = _slab_span(origin.z, direction.z, size.y)
    enter = jnp.maximum(tube_enter, slab_enter)
    return _ahead(enter, enter < jnp.minimum(tube_leave, slab_leave))


def _cylinder_normal(point: Vector, size: Vector) -> Vector:
    on_cap = jnp.abs(point.z) - size.y > jnp.hypot(point.x, point.y) - size.x
    return (point - _flat(point)).where(on_cap, _flat(point))


def _box_distance(origin: Vector, direction: Vector, size: Vector) -> jax.Array:
    spans = jax.tree.map(_slab_span, origin, direction, size)
    enter = jnp.maximum(jnp.maximum(spans.x[0], spans.y[0]), spans.z[0])
    leave = jnp.minimum(jnp.minimum(spans.x[1], spans.y[1]), spans.z[1])
    return _ahead(enter, enter < leave)


def _box_normal(point: Vector, size: Vector) -> Vector:
    gaps = jax.tree.map(jnp.abs, point) - size
    face = jnp.maximum(jnp.maximum(gaps.x, gaps.y), gaps.z)
    return jax.tree.map(lambda along, gap: jnp.where(gap >= face - 1e-6, along, 0), point, gaps)


SHAPES: dict[int, Shape] = {
    int(mjtGeom.mjGEOM_PLANE): Shape(_plane_distance, _plane_normal),
    int(mjtGeom.mjGEOM_SPHERE): Shape(_sphere_distance, lambda point, size: point),
    int(mjtGeom.mjGEOM_CAPSULE): Shape(
        _capsule_distance, lambda point, size: _from_capsule_axis(point, point.z, size)
    ),
    int(mjtGeom.mjGEOM_ELLIPSOID): Shape(
        _ellipsoid_distance, lambda point, size: point / (size * size)
    ),
    int(mjtGeom.mjGEOM_CYLINDER): Shape(_cylinder_distance, _cylinder_normal),
    int(mjtGeom.mjGEOM_BOX): Shape(_box_distance, _box_normal),
}
