import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from semail_jax.agents.chunks import fewest_chunks, mean_in_chunks


@pytest.mark.parametrize(("rows", "chunks"), [(1, 1), (128, 1), (130, 2), (3200, 25), (131, 131)])
def test_chunks_are_equal_and_as_large_as_allowed(rows, chunks):
    assert fewest_chunks(rows, 128) == chunks


def test_a_loss_in_chunks_has_the_value_metrics_and_gradients_of_the_whole():
    def loss(params, rows):
        outputs = jnp.tanh(rows[0] @ params["kernel"])
        return jnp.square(outputs).mean(), {"output": outputs.mean()}

    random = np.random.default_rng(0)
    inputs = {"kernel": random.normal(size=(3, 2))}, (random.normal(size=(12, 3)), None)
    whole, chunked = (
        jax.jit(jax.value_and_grad(function, (0, 1), has_aux=True))(*inputs)
        for function in (loss, functools.partial(mean_in_chunks, loss, chunks=4))
    )
    jax.tree.map(functools.partial(np.testing.assert_allclose, atol=1e-6), chunked, whole)
