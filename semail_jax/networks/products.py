"""Unpadded stride-2 convolutions as 2-D matrix products, which XLA on a CPU runs far faster.

They work on a chunk of frames laid out as [channels, side, side, frames], in which cutting windows
copies long runs of memory. Kernels are [side, side, in, out].
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

CHUNK = 16  # frames at a time, so that their windows stay in the processor's cache


def in_chunks(layers: Callable[[jax.Array], Any], images: jax.Array) -> Any:
    """Runs this module's layers on [frames, side, side, channels], and answers in that layout."""
    chunks = images.reshape(-1, math.gcd(len(images), CHUNK), *images.shape[1:])
    outputs = jax.lax.map(lambda chunk: layers(chunk.swapaxes(0, 3)), chunks)
    return jax.tree.map(lambda output: jax.lax.collapse(output.swapaxes(1, 4), 0, 2), outputs)


# The backward pass cuts the windows again: keeping them all would take gigabytes.
@functools.partial(jax.checkpoint, prevent_cse=False)
def convolve(images: jax.Array, kernel: jax.Array, bias: jax.Array) -> jax.Array:
    """`jax.lax.conv` for a kernel of even side."""
    matrix = _in_window_order(kernel).reshape(-1, len(bias)).T
    windows = _windows(images, len(kernel) // 2)
    outputs = matrix @ windows.reshape(len(windows), -1) + bias[:, None]
    return outputs.reshape(-1, *windows.shape[1:])


def convolve_transposed(images: jax.Array, kernel: jax.Array, bias: jax.Array) -> jax.Array:
    """`jax.lax.conv_transpose`: each input pixel adds a window to the output."""
    inputs, side, _, frames = images.shape
    size, outputs = len(kernel), len(bias)
    span, odd = (size + 1) // 2, (0, size % 2)
    stamps = jnp.pad(kernel[::-1, ::-1].swapaxes(2, 3), (odd, odd, (0, 0), (0, 0)))
    windows = _in_window_order(stamps).reshape(-1, inputs) @ images.reshape(inputs, -1)
    even_side, final_side = 2 * (side + span - 1), 2 * (side - 1) + size
    canvas = jax.ShapeDtypeStruct((outputs, even_side, even_side, frames), images.dtype)
    add_up = jax.linear_transpose(lambda image: _windows(image, span), canvas)
    (added,) = add_up(windows.reshape(-1, side, side, frames))
    return added[:, :final_side, :final_side] + bias[:, None, None, None]


def _windows(images: jax.Array, span: int) -> jax.Array:
    """Every window of `span` x `span` cells of 2 x 2 pixels, flattened along the first axis."""
    channels, side, _, frames = images.shape
    cells, places = side // 2, side // 2 - span + 1
    grid = images[:, : 2 * cells, : 2 * cells].reshape(channels, cells, 2, cells, 2, frames)
    grid = grid.transpose(2, 4, 0, 1, 3, 5).reshape(-1, cells, cells, frames)
    shifted = [
        grid[:, row : row + places, column : column + places]
        for row in range(span)
        for column in range(span)
    ]
    return jnp.concatenate(shifted)


def _in_window_order(kernel: jax.Array) -> jax.Array:
    span = len(kernel) // 2
    return kernel.reshape(span, 2, span, 2, *kernel.shape[2:]).swapaxes(1, 2)
