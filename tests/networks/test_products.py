"""The tuned convolutions beside the library's."""

import functools

import flax.linen as nn
import jax
import numpy as np
import pytest

from semail_jax.networks import products
from semail_jax.networks.layers import whiten


def with_gradients(function, images, kernel):
    outputs, pull_back = jax.vjp(function, images, kernel)
    return outputs, *pull_back(jax.numpy.sin(outputs))


@pytest.mark.parametrize(
    ("transposed", "frames", "side", "size"),
    [(False, 32, 10, 4), (False, 3, 11, 4), (True, 3, 1, 5), (True, 32, 5, 5), (True, 6, 4, 6)],
)
def test_products_equal_flax_convolutions_in_value_and_gradient(transposed, frames, side, size):
    random = np.random.default_rng(side)
    images = random.normal(size=(frames, side, side, 3)).astype(np.float32)
    kernel = random.normal(0, 0.2, (size, size, 3, 2)).astype(np.float32)
    layer = (nn.ConvTranspose if transposed else nn.Conv)(
        2, (size, size), (2, 2), "VALID", use_bias=False
    )

    def library(images, kernel):
        return layer.apply({"params": {"kernel": kernel}}, images)

    tuned = products.convolve_transposed if transposed else products.convolve
    ours, theirs = (
        jax.jit(functools.partial(with_gradients, function))(images, kernel)
        for function in (tuned, library)
    )
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4 * np.abs(other).max())


@pytest.mark.parametrize(
    ("patch", "gain"),
    [
        (np.ones((3, 2)), 0.25),
        (np.array([[1, -1]] * 3), 1),
        (np.array([[1, 1], [-1, -1], [0, 0]]), 3),
        (np.array([[0, 0], [1, -1], [-1, 1]]), 3),
    ],
    ids=["mean", "detail", "red against green", "green against blue"],
)
def test_whitening_scales_each_kind_of_pattern_by_its_gain(patch, gain):
    kernel = np.random.default_rng(0).normal(size=(3, 2, 5))
    plain, whitened = (
        np.tensordot(patch, one) for one in (kernel, whiten(jax.numpy.array(kernel), 0))
    )
    np.testing.assert_allclose(whitened, gain * plain, atol=1e-5)
