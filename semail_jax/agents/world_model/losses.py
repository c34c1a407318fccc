"""The paper's equations, and our additions, as small stateless functions.

Images are [..., patches, channels, pixels] in [-0.5, 0.5].
"""

import chex
import distrax
import jax
import jax.numpy as jnp
import rlax

from semail_jax.agents.palette import Evidence
from semail_jax.networks.rssm import Gaussian

IMAGE_AXES = (-3, -2, -1)


def dynamics_loss(posterior: Gaussian, prior: Gaussian, balance: float = 0.5) -> jax.Array:
    """One branch's term of Equation 3: KL[q(z_t | o_t, z_t-1, a_t-1) || p(z_t | z_t-1, a_t-1)].

    Its value is the mean over batch and time. `balance` tilts the gradient towards the prior,
    and 0.5 leaves it as it is.
    """
    chex.assert_equal_shape([*posterior, *prior])
    posterior = _scale_gradient(posterior, 2 * (1 - balance))
    prior = _scale_gradient(prior, 2 * balance)
    divergence = distrax.Normal(*posterior).kl_divergence(distrax.Normal(*prior))
    return jnp.sum(divergence, -1).mean()


def joint_image(task: jax.Array, background: jax.Array, mask: jax.Array) -> jax.Array:
    return mask * task + (1 - mask) * background


def image_loss(image: jax.Array, predicted: jax.Array) -> jax.Array:
    """-ln q(o | z) of a unit-variance Gaussian, less its constant, for the mean frame."""
    chex.assert_equal_shape([image, predicted])
    return 0.5 * jnp.square(image - predicted).sum(IMAGE_AXES).mean()


def observation_loss(
    image: jax.Array, joint: jax.Array, background_only: jax.Array | None, weight: float
) -> jax.Array:
    """Equation 4, negated: -ln q(o | z+, z-) - weight * ln q(o | z-)."""
    loss = image_loss(image, joint)
    return loss if background_only is None else loss + weight * image_loss(image, background_only)


def guidance_loss(mask_logits: jax.Array, evidence: Evidence) -> jax.Array:
    """A cross-entropy that pushes a pixel's mask only as far as there is evidence either way."""
    chex.assert_equal_shape([mask_logits, *evidence])
    claimed, left = jax.nn.log_sigmoid(mask_logits), jax.nn.log_sigmoid(-mask_logits)
    return -(evidence.agent * claimed + evidence.video * left).sum(IMAGE_AXES).mean()


def focus_loss(responses: jax.Array) -> jax.Array:
    """The root of the share of a frame that an encoder responds to, whatever its scale.

    `responses` are [..., places] and not negative. Equal ones at k of n places give sqrt(k / n).
    """
    return (responses.mean(-1) * jax.lax.rsqrt(jnp.square(responses).mean(-1) + 1e-8)).mean()


def lambda_returns(
    rewards: jax.Array, next_values: jax.Array, discount: float, return_lambda: float
) -> jax.Array:
    """G_t = r_t + discount * ((1 - lambda) * v_t+1 + lambda * G_t+1), for [time, batch] inputs."""
    chex.assert_rank([rewards, next_values], 2)
    returns = jax.vmap(rlax.lambda_returns, in_axes=(1, 1, 1, None), out_axes=1)
    return returns(rewards, jnp.full_like(rewards, discount), next_values, return_lambda)


def _scale_gradient(gaussian: Gaussian, scale: float) -> Gaussian:
    frozen = jax.lax.stop_gradient(gaussian)
    return jax.tree.map(lambda live, fixed: fixed + scale * (live - fixed), gaussian, frozen)
