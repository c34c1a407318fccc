import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from semail_jax import make_config
from semail_jax.agents import make_agent
from semail_jax.agents.base import on_one_device
from semail_jax.agents.model_free.da_dac import shifted
from semail_jax.agents.model_free.information import Information, donsker_varadhan, next_beta
from semail_jax.agents.sac import Sac, Transition
from semail_jax.networks.frame_code import FrameCode
from semail_jax.networks.mlp import SpectralMLP

KEY = jax.random.key(0)


def test_a_shift_moves_all_frames_alike_and_reaches_every_offset():
    stack = jnp.zeros((3, 64, 64, 3), jnp.uint8).at[:, 30, 30].set(1)
    moved = jax.vmap(lambda key: shifted(stack, key, 2))(jax.random.split(KEY, 300))
    assert (moved == moved[:, :1]).all()
    places = {tuple(place[1:]) for place in np.argwhere(moved[:, 0, ..., 0]).tolist()}
    assert places == {(row, column) for row in range(28, 33) for column in range(28, 33)}


def test_only_the_critics_loss_reaches_the_encoders_features():
    sac, rows = Sac(2, 8, 8), jax.random.normal(KEY, (3, 5, 4))
    state = sac.init(KEY, rows[0, 0])

    def losses(features):
        batch = Transition(features[0], rows[2, :, :2], rows[2, :, 2], 0.9, features[1])
        total, metrics = sac.loss(state.params, state.target_critics, batch, rows[:2, :, :2])
        return jnp.stack([total, metrics["critic_loss"]])

    total, critic = jax.jit(jax.jacrev(losses))(rows[:2])
    np.testing.assert_allclose(total, critic)
    assert critic[0].any() and not critic[1].any()


@pytest.mark.parametrize(
    ("second", "bits"), [([-30.0, 0.0], 1.0), ([0.0, -30.0], -15 / np.log(2) + 1)]
)
def test_donsker_varadhan_against_worked_numbers(second, bits):
    bound = on_one_device(lambda: donsker_varadhan(jnp.array([[0.0, -30.0]]), jnp.array([second])))
    assert bound == pytest.approx(bits, rel=1e-5)


def test_the_estimators_find_the_domain_in_a_code_and_push_the_code_to_hide_it():
    codes = jax.random.normal(KEY, (2, 256, 1)) + jnp.array([-3.0, 3.0])[:, None, None]
    network, adam = Information(), optax.adam(1e-2)

    def gradients(params):
        return jax.grad(lambda *both: network.apply(*both, 1.0)[1], (0, 1))(params, codes)

    def step(carry, _):
        steps, state = adam.update(gradients(carry[0])[0], carry[1])
        return (optax.apply_updates(carry[0], steps), state), None

    def learn():
        params = network.init(KEY, codes, 1.0)
        (params, _), _ = jax.lax.scan(step, (params, adam.init(params)), length=100)
        return network.apply(params, codes, 1.0)[0], gradients(params)[1].sum((1, 2))

    bits, (first, second) = jax.jit(lambda: on_one_device(learn))()
    assert 0.9 < bits <= 1
    assert first < 0 < second  # a descent draws the two domains together


@pytest.mark.parametrize(
    ("beta", "bits", "expected"),
    [(1, 1.0, 1.5), (1, 0.7, 1), (3, 0.4, 2), (4, 1.0, 5), (1e-4, 0, 1e-4)],
)
def test_beta_follows_the_information_within_its_range(beta, bits, expected):
    assert next_beta(jnp.float32(beta), jnp.float32(bits)) == pytest.approx(expected)


def test_a_spectral_network_has_a_slope_of_at_most_one_whatever_its_weights():
    network, rows = SpectralMLP(1, 8, layers=2), jax.random.normal(KEY, (100, 4))
    params = jax.tree.map(lambda leaf: 50 * leaf, network.init(KEY, rows))
    slopes = jax.grad(lambda rows: network.apply(params, rows).sum())(rows)
    assert 0.05 < np.linalg.norm(slopes, axis=1).max() <= 1


def test_the_default_frame_code_sees_where_a_colour_is_but_not_its_shape():
    settings = make_config("inverted_pendulum", "disentangail").disentangail
    encoder = FrameCode(settings.networks, settings.depth)
    frames = np.zeros((7, 64, 64, 3), np.uint8)  # nothing, five poles, and two of them together
    for pole, column in enumerate(range(24, 34, 2), 1):
        frames[pole, 20:36, column : column + 2] = (0, 180, 180)
    frames[6] = frames[1] + frames[2]
    codes = np.asarray(encoder.init_with_output(KEY, frames)[0].mean).reshape(-1, 8, 8)
    *poles, together = codes[1:] - codes[0]
    np.testing.assert_allclose(together, poles[0] + poles[1], atol=1e-3)
    places = [np.average(np.arange(8), weights=pole.sum(0)) for pole in poles]
    np.testing.assert_allclose(np.diff(places), 2 / 8, atol=1e-3)


def test_paper_keeps_the_published_encoders():
    def weights(method):
        return jax.eval_shape(
            make_agent(make_config("cheetah_run", method, "paper")).init, KEY
        ).params

    def size(tree):
        return sum(leaf.size for leaf in jax.tree.leaves(tree))

    # DrQ's four convolutions leave 25 x 25 x 32, then 50 features and their LayerNorm.
    drq = (81 * 32 + 32) + 3 * (288 * 32 + 32) + (20_000 * 50 + 50) + 100
    assert size(weights("da_dac")["encoder"]) == drq
    frame_code = weights("disentangail")["discriminator"]["params"]["encoder"]
    assert size(frame_code) == (27 * 16 + 16) + (144 * 16 + 16) + (144 * 2 + 2)
