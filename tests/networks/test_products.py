"""The tuned convolutions beside the library's."""

import functools

import flax.linen as nn
import jax
import numpy as np
import pytest

from semail_jax.networks import conv, products
from semail_jax.networks.layers import Options, whiten


def with_gradients(function, *inputs):
    outputs, pull_back = jax.vjp(function, *inputs)
    return outputs, *pull_back(jax.numpy.sin(outputs))


@pytest.mark.parametrize(
    ("transposed", "frames", "side", "size"),
    [(False, 32, 10, 4), (False, 3, 11, 4), (True, 3, 1, 5), (True, 32, 5, 5), (True, 6, 4, 6)],
)
def test_products_equal_flax_convolutions_in_value_and_gradient(transposed, frames, side, size):
    random = np.random.default_rng(side)
    images = random.normal(size=(frames, side, side, 3)).astype(np.float32)
    kernel = random.normal(0, 0.2, (size, size, 3, 2)).astype(np.float32)
    layer = (nn.ConvTranspose if transposed else nn.Conv)(2, (size, size), (2, 2), "VALID")
    convolve = products.convolve_transposed if transposed else products.convolve

    def library(images, kernel, bias):
        return layer.apply({"params": {"kernel": kernel, "bias": bias}}, images)

    def tuned(images, kernel, bias):
        return products.in_chunks(lambda chunk: convolve(chunk, kernel, bias), images)

    ours, theirs = (
        jax.jit(functools.partial(with_gradients, function))(images, kernel, np.float32([1, -2]))
        for function in (tuned, library)
    )
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4 * np.abs(other).max())


def test_the_decoder_is_the_published_stack_of_transposed_convolutions():
    class Published(nn.Module):
        @nn.compact
        def __call__(self, features):
            hidden = nn.Dense(64)(features)[:, None, None]
            for channels, side in ((8, 5), (4, 5), (2, 6), (3, 6)):
                images = nn.ConvTranspose(channels, (side, side), (2, 2), "VALID")(hidden)
                hidden = nn.relu(images)
            return images

    features = np.random.default_rng(0).normal(0, 10, (2, 5)).astype(np.float32)
    theirs, params = jax.jit(Published().init_with_output)(jax.random.key(0), features)
    ours = jax.jit(conv.Decoder(2, 3, Options(as_products=True)).apply)(params, features)
    np.testing.assert_allclose(conv.unpack(ours), theirs, atol=1e-4 * np.abs(theirs).max())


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
