"""Unpadded stride-2 convolutions as 2-D matrix products, which XLA on a CPU runs far faster.

Images are [frames, side, side, channels] and kernels [side, side, in, out].
"""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp

CHUNK = 16  # frames at a time, so that their windows stay in the processor's cache


def convolve(images: jax.Array, kernel: jax.Array) -> jax.Array:
    """`jax.lax.conv` for a kernel of even side."""
    span = len(kernel) // 2
    matrix = _in_window_order(kernel).reshape(-1, kernel.shape[-1])

    def chunk(images: jax.Array) -> jax.Array:
        windows = _windows(images, span)
        return (windows.reshape(-1, len(matrix)) @ matrix).reshape(*windows.shape[:3], -1)

    return _in_chunks(chunk, images)


def convolve_transposed(images: jax.Array, kernel: jax.Array) -> jax.Array:
    """`jax.lax.conv_transpose`: each input pixel adds a window to the output."""
    frames, side, _, inputs = images.shape
    size, outputs = len(kernel), kernel.shape[-1]
    stamps = kernel[::-1, ::-1].swapaxes(2, 3)
    if side == 1:
        stamped = images.reshape(frames, inputs) @ stamps.reshape(-1, inputs).T
        return stamped.reshape(frames, size, size, outputs)

    span, odd = (size + 1) // 2, (0, size % 2)
    matrix = _in_window_order(jnp.pad(stamps, (odd, odd, (0, 0), (0, 0)))).reshape(-1, inputs).T
    even_side, final_side = 2 * (side + span - 1), 2 * (side - 1) + size

    def chunk(images: jax.Array) -> jax.Array:
        windows = (images.reshape(-1, inputs) @ matrix).reshape(*images.shape[:3], -1)
        canvas = jax.ShapeDtypeStruct((len(images), even_side, even_side, outputs), images.dtype)
        (added,) = jax.linear_transpose(lambda image: _windows(image, span), canvas)(windows)
        return added[:, :final_side, :final_side]

    return _in_chunks(chunk, images)


def _windows(images: jax.Array, span: int) -> jax.Array:
    """Every window of `span` x `span` cells of 2 x 2 pixels, flattened along the last axis."""
    frames, cells, places = len(images), images.shape[1] // 2, images.shape[1] // 2 - span + 1
    grid = images[:, : 2 * cells, : 2 * cells].reshape(frames, cells, 2, cells, -1)
    grid = grid.swapaxes(2, 3).reshape(frames, cells, cells, -1)
    shifted = [
        grid[:, row : row + places, column : column + places]
        for row in range(span)
        for column in range(span)
    ]
    return jnp.concatenate(shifted, -1)


def _in_window_order(kernel: jax.Array) -> jax.Array:
    span = len(kernel) // 2
    return kernel.reshape(span, 2, span, 2, *kernel.shape[2:]).swapaxes(1, 2)


def _in_chunks(function: Callable[[jax.Array], jax.Array], images: jax.Array) -> jax.Array:
    """The backward pass cuts the windows again: keeping them all would take gigabytes."""
    chunks = images.reshape(-1, math.gcd(len(images), CHUNK), *images.shape[1:])
    return jax.lax.collapse(jax.lax.map(jax.checkpoint(function, prevent_cse=False), chunks), 0, 2)
