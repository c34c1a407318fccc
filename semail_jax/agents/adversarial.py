"""What the discriminators share."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from semail_jax.agents.base import Metrics

REWARDS = {
    "probability": jax.nn.sigmoid,  # the code of SeMAIL and of TPIL
    "log_probability": jax.nn.log_sigmoid,  # SeMAIL's text
    "logit": lambda logits: logits,
}


def discriminator_loss(expert_logits: jax.Array, policy_logits: jax.Array) -> jax.Array:
    """SeMAIL's Equation 7: E_expert[-log D(z+, a)] + E_policy[-log(1 - D(z+, a))]."""
    return jax.nn.softplus(-expert_logits).mean() + jax.nn.softplus(policy_logits).mean()


def verdicts(expert_logits: jax.Array, policy_logits: jax.Array) -> Metrics:
    return {
        "expert_probability": jax.nn.sigmoid(expert_logits).mean(),
        "policy_probability": jax.nn.sigmoid(policy_logits).mean(),
    }


def squared_slopes(logits: Callable[[jax.Array], jax.Array], inputs: jax.Array) -> jax.Array:
    """|d logit / d input|^2 for each row of `inputs`."""
    return jnp.square(jax.grad(lambda rows: logits(rows).sum())(inputs)).sum(-1)


def reverse_gradient(features: jax.Array, scale: jax.Array | float) -> jax.Array:
    """The identity, whose gradient is multiplied by -scale."""
    frozen = jax.lax.stop_gradient(features)
    return frozen - scale * (features - frozen)
