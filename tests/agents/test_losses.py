import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from semail_jax.agents.adversarial import discriminator_loss
from semail_jax.agents.palette import Evidence
from semail_jax.agents.world_model import losses
from semail_jax.agents.world_model.behaviour import Behaviour
from semail_jax.config import BehaviourConfig, Config
from semail_jax.networks.rssm import Gaussian

POSTERIOR = Gaussian(jnp.array([[1.0, 0.0], [0.0, 0.0]]), jnp.array([[1.0, 1.0], [1.0, 2.0]]))
PRIOR = Gaussian(jnp.zeros((2, 2)), jnp.array([[2.0, 1.0], [1.0, 2.0]]))


def test_equation_3_sums_over_the_state_and_averages_over_rows():
    # Only the first entry differs: ln 2 + (1 + 1) / 8 - 1 / 2.
    assert losses.dynamics_loss(POSTERIOR, PRIOR) == pytest.approx((math.log(2) - 0.25) / 2)


@pytest.mark.parametrize(("balance", "expected"), [(0.5, (0.125, -0.125)), (0.8, (0.05, -0.2))])
def test_balancing_shifts_the_gradient_to_the_prior(balance, expected):
    gradients = jax.grad(losses.dynamics_loss, (0, 1))(POSTERIOR, PRIOR, balance)
    assert [float(side.mean[0, 0]) for side in gradients] == pytest.approx(expected)


def test_equation_4():
    image = jnp.full((5, 2, 3, 4), 0.5)  # 24 values a frame
    joint = losses.joint_image(image, -image, mask=jnp.full((5, 2, 1, 4), 0.75))
    np.testing.assert_allclose(joint, 0.25)
    assert losses.observation_loss(image, joint, None, 2.0) == pytest.approx(0.75)
    assert losses.observation_loss(image, joint, 0 * image, 2.0) == pytest.approx(0.75 + 2 * 3)


def test_guidance_pushes_the_mask_only_where_there_is_evidence():
    logits = jnp.full((1, 1, 1, 3), math.log(3))  # a mask of 0.75
    evidence = Evidence(*jnp.array([[1.0, 0, 0], [0, 0.5, 0]]).reshape(2, *logits.shape))
    loss, gradient = jax.value_and_grad(losses.guidance_loss)(logits, evidence)
    assert loss == pytest.approx(-math.log(0.25) - 0.5 * math.log(0.75))
    assert gradient.ravel().tolist() == pytest.approx([0.75, -0.125, 0])


def test_equation_7():
    expert, policy = jnp.log(jnp.array([4.0, 1.0])), jnp.log(jnp.array([1 / 3]))
    expected = -(math.log(0.8) + math.log(0.5)) / 2 - math.log(1 - 0.25)
    assert discriminator_loss(expert, policy) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "return_lambda", "expected"),
    [([0, 0], 1.0, [2, 2]), ([10, 20], 0.0, [6, 12]), ([10, 20], 0.5, [6.5, 12])],
)
def test_lambda_returns(values, return_lambda, expected):
    rewards, values = jnp.array([[1.0], [2.0]]), jnp.array(values, float)[:, None]
    returns = losses.lambda_returns(rewards, values, 0.5, return_lambda)
    np.testing.assert_allclose(returns[:, 0], expected)


@pytest.mark.parametrize(("penalty", "expected"), [("inputs", 25), ("weights", 4)])
def test_gradient_penalties_of_a_linear_discriminator(penalty, expected):
    # The logit is 3x + 4y. At the mean input (2, 2) its weights' gradient is (2, 2, 1), of norm 3.
    behaviour = Behaviour(
        Config(behaviour=BehaviourConfig(discriminator_layers=0, penalty=penalty)), 1
    )
    params = {"params": {"Dense_0": {"kernel": jnp.array([[3.0], [4.0]]), "bias": jnp.zeros(1)}}}
    one_row_a_device = jnp.array([[[1.0, 4.0]], [[3.0, 0.0]]])
    value = jax.vmap(behaviour.gradient_penalty, (None, 0), axis_name="devices")(
        params, one_row_a_device
    )
    np.testing.assert_allclose(value, expected, rtol=1e-6)


def test_focus_is_the_root_of_the_share_that_responds_at_any_scale():
    responses = np.zeros((2, 16), np.float32)
    responses[0, :4], responses[1, :1] = 3.0, 50.0
    assert losses.focus_loss(responses) == pytest.approx((1 / 2 + 1 / 4) / 2)
