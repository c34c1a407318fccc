"""A loss over many rows, whose gradient needs the working memory of only a few."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.base import Metrics, Params

Loss = Callable[[Params, Any], tuple[jax.Array, Metrics]]


def fewest_chunks(rows: int, most_rows: int) -> int:
    return rows // max(size for size in range(1, most_rows + 1) if rows % size == 0)


def mean_in_chunks(loss: Loss, params: Params, rows: Any, chunks: int) -> tuple[jax.Array, Metrics]:
    """`loss(params, rows)`, for a loss and metrics that are means over the first axis of `rows`.

    Each chunk is differentiated as soon as it is computed, so nothing is kept or computed twice.
    """
    differentiate = functools.partial(
        jax.value_and_grad(loss, (0, 1), has_aux=True), jax.lax.stop_gradient(params)
    )

    def step(summed: Params, chunk: Any) -> tuple[Params, tuple]:
        outputs, (by_params, by_rows) = differentiate(chunk)
        return optax.tree.add(summed, by_params), (outputs, by_rows)

    split = jax.tree.map(lambda field: field.reshape(chunks, -1, *field.shape[1:]), rows)
    by_params, (outputs, by_rows) = jax.lax.scan(
        step, optax.tree.zeros_like(params), jax.lax.stop_gradient(split)
    )
    value, metrics = jax.tree.map(jnp.mean, outputs)
    tangent = optax.tree.vdot((by_params, by_rows), (params, split)) / chunks
    return value + (tangent - jax.lax.stop_gradient(tangent)), metrics
