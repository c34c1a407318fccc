"""3-vectors with one array a component, so that XLA vectorises across rays."""

import dataclasses

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Vector:
    x: jax.Array
    y: jax.Array
    z: jax.Array

    @classmethod
    def of(cls, components: ArrayLike) -> "Vector":
        """From an array whose first axis has length 3."""
        return cls(*jnp.asarray(components))

    def __add__(self, other: "Vector") -> "Vector":
        return jax.tree.map(jnp.add, self, other)

    def __sub__(self, other: "Vector") -> "Vector":
        return jax.tree.map(jnp.subtract, self, other)

    def __mul__(self, other: "Vector") -> "Vector":
        return jax.tree.map(jnp.multiply, self, other)

    def __truediv__(self, other: "Vector") -> "Vector":
        return jax.tree.map(jnp.divide, self, other)

    def scaled(self, factor: ArrayLike) -> "Vector":
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other: "Vector") -> jax.Array:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def unit(self) -> "Vector":
        return self.scaled(jax.lax.rsqrt(self.dot(self) + 1e-20))

    def rotated(self, matrix: jax.Array) -> "Vector":
        """`matrix @ self`, for a matrix of shape [3, 3, ...]."""
        return Vector(*(self.dot(Vector.of(row)) for row in matrix))

    def unrotated(self, matrix: jax.Array) -> "Vector":
        return self.rotated(matrix.swapaxes(0, 1))

    def where(self, condition: ArrayLike, otherwise: "Vector") -> "Vector":
        return jax.tree.map(lambda a, b: jnp.where(condition, a, b), self, otherwise)
