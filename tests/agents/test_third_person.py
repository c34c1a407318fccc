import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semail_jax import make_config
from semail_jax.agents.advantages import standardised_advantages
from semail_jax.agents.adversarial import reverse_gradient
from semail_jax.agents.base import DEVICES, on_one_device
from semail_jax.agents.third_person import losses
from semail_jax.agents.third_person.discriminator import Discriminator
from semail_jax.agents.trpo import Experience, Trpo
from semail_jax.config import TrpoConfig
from semail_jax.networks.rssm import Gaussian

KEYS = jax.random.split(jax.random.key(0), 2)


def pair(seed):
    return tuple(np.random.default_rng(seed).integers(256, size=(2, 2, 64, 64, 3), dtype=np.uint8))


@given(st.integers(0, 255), st.integers(0, 255))
def test_a_still_background_cancels_and_nothing_wraps_around(before, after):
    earlier, later = np.array([[200, before], [200, after]], np.uint8)
    difference = losses.image_difference(earlier, later)
    assert difference[0] == 0
    assert difference[1] == pytest.approx((after - before) / 255, abs=1e-6)


def test_changed_pixels_show_no_colour_and_ignore_noise():
    difference = np.array([[0.9, 0, -0.3, 0.02], [0, 0, 0.3, -0.02], [0, -0.4, 0, 0]])
    assert losses.changed_pixels(difference).tolist() == [[1, 1, 1, 0]]


def test_the_reward_sees_the_spread_of_the_code():
    network = Discriminator(make_config("reacher", "tpil_id_vdb", "smoke").third_person)
    params = jax.jit(functools.partial(network.init, method="rewards"))(KEYS[0], pair(0))
    reward = jax.jit(functools.partial(network.apply, method="rewards"))
    narrow = reward(params, pair(0))
    head = params["params"]["code_head"]
    head["bias"] = head["bias"].at[network.config.code_size :].add(5)
    assert narrow.shape == (2,)
    assert np.abs(reward(params, pair(0)) - narrow).min() > 1e-3


def test_gradient_reversal_keeps_the_value_and_turns_the_gradient():
    value, gradient = jax.value_and_grad(lambda x: 3 * reverse_gradient(x, 0.2))(2.0)
    assert (value, gradient) == pytest.approx((6, -0.6))


def test_the_bottleneck_against_worked_numbers():
    code = Gaussian(jnp.array([[0.0, 0.0], [1.0, 0.0]]), jnp.array([[1.0, 1.0], [1.0, 2.0]]))
    assert losses.bottleneck_kl(code) == pytest.approx((0.5 + 1.5 - np.log(2)) / 2)
    steps = [losses.next_multiplier(0.1, kl, limit=1, rate=0.2) for kl in (2, 0.75, 0)]
    assert steps == pytest.approx([0.3, 0.05, 0])


def test_only_the_agents_samples_pay_for_the_bottleneck():
    network = Discriminator(make_config("reacher", "tpil_id_vdb", "smoke").third_person)

    @jax.jit
    def cost(agent, expert):
        def loss(beta):
            return network.init_with_output(KEYS[0], agent, expert, None, beta, KEYS, method="loss")

        return jax.grad(lambda beta: loss(beta)[0][0])(0.0)

    assert cost(pair(0), pair(1)) == cost(pair(0), pair(2)) != cost(pair(2), pair(1))


@pytest.mark.parametrize("scale", [1e-2, 1.0, 1e2])
def test_advantages_follow_the_true_values_up_to_the_cut_at_any_scale(scale):
    """Two random walks earn their product, so a state's true value is a multiple of it."""
    walks = np.random.default_rng(0).normal(size=(256, 17, 2)).cumsum(1)
    product = walks.prod(-1)
    advantages = on_one_device(
        lambda: standardised_advantages(scale * walks, product[:, :-1], 0.8, 0.0, cut=True)
    )
    for step in (8, -1):
        assert np.corrcoef(advantages[:, step], np.diff(product)[:, step])[0, 1] > 0.95


@pytest.mark.parametrize("cut", [False, True])
def test_the_last_state_has_a_value_only_if_the_episode_was_cut_short(cut):
    walks = np.random.default_rng(0).normal(size=(64, 17, 1)).cumsum(1)
    swapped_ends = np.concatenate([walks[:, :-1], walks[::-1, -1:]], 1)

    def advantages(states):
        return on_one_device(lambda: standardised_advantages(states, walks[:, 1:, 0], 0.9, 1, cut))

    assert np.allclose(advantages(walks), advantages(swapped_ends), atol=1e-3) != cut


def test_trpo_learns_within_its_kl_bound_and_refuses_a_step_that_is_not_finite():
    """The best action is half the observation. Each of two devices holds half of the episodes."""
    trpo, random = Trpo(TrpoConfig(discount=0.1), action_dim=1), np.random.default_rng(0)
    params, visited = trpo.init(KEYS[0], np.zeros(1)), random.normal(size=(2, 8, 33, 1))
    observations = visited[:, :, :-1]
    update = jax.jit(jax.vmap(trpo.update, (None, 0), None, axis_name=DEVICES))

    @jax.jit
    def policy(params):
        return trpo.policy(params, observations).loc, jnp.exp(params["log_std"])

    for _ in range(25):
        mean, std = policy(params)
        actions = mean + std * random.normal(size=mean.shape)
        rewards = -np.square(actions - observations / 2)[..., 0]
        params, metrics = update(params, Experience(visited, actions, rewards))
        new_mean, new_std = policy(params)
        kl = np.log(new_std / std) + (std**2 + (new_mean - mean) ** 2) / (2 * new_std**2) - 0.5
        assert 0 < kl.mean() <= 0.01 + 1e-6
        assert metrics["policy_kl"] == pytest.approx(float(kl.mean()), abs=1e-5)
    assert np.abs(policy(params)[0] - observations / 2).mean() < 0.1

    kept, _ = update(params, Experience(visited, actions, rewards * np.nan))
    assert jax.tree.all(jax.tree.map(np.array_equal, kept, params))
