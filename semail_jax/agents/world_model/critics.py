"""Two ways to value what the policy imagines. Each gives the actor's loss and its own."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax.lax import stop_gradient

from semail_jax.agents.base import Metrics, Params
from semail_jax.agents.world_model import losses
from semail_jax.agents.world_model.behaviour import Behaviour
from semail_jax.agents.world_model.trace import Trace
from semail_jax.keys import normal_each
from semail_jax.networks.critic import TwinCritic
from semail_jax.networks.mlp import MLP


@dataclasses.dataclass(frozen=True)
class ImaginedCritic:
    """The paper's: a state value fitted to imagined returns, or no critic at all."""

    behaviour: Behaviour

    @property
    def network(self) -> MLP:
        config = self.behaviour.config.behaviour
        return MLP(1, config.width, config.critic_layers)

    def init(self, key: jax.Array, example: Trace) -> dict[str, Params]:
        if self.behaviour.config.behaviour.critic == "none":
            return {}
        return {"critic": self.network.init(key, example.features)}

    def starts(self, replayed: Trace) -> jax.Array:
        return jax.lax.collapse(replayed.features.swapaxes(0, 1), 0, 2)

    def losses(
        self,
        params: dict[str, Params],
        target: Params,
        replayed: Trace,
        imagined: Trace,
        keys: jax.Array,
    ) -> Metrics:
        config = self.behaviour.config.behaviour
        rewards = self.behaviour.rewards(params["discriminator"], imagined)[:-1]
        next_values = jnp.zeros_like(rewards)
        if "critic" in params:
            next_values = self._values(target, imagined.features[1:])
        returns = losses.lambda_returns(rewards, next_values, config.discount, config.return_lambda)
        weights = config.discount ** jnp.arange(config.horizon)[:, None]
        terms = {"actor_loss": -(weights * returns).mean()}
        if "critic" in params:
            values = self._values(params["critic"], stop_gradient(imagined.features[:-1]))
            terms["critic_loss"] = (weights * jnp.square(values - stop_gradient(returns))).mean()
        return terms

    def _values(self, critic: Params, features: jax.Array) -> jax.Array:
        return jnp.asarray(self.network.apply(critic, features))[..., 0]


@dataclasses.dataclass(frozen=True)
class ReplayedCritic:
    """Ours: an action value fitted to what really followed, under the discriminator's reward.

    A young model imagines falls poorly, and a critic fitted to its rollouts inherits that.
    """

    behaviour: Behaviour

    @property
    def network(self) -> TwinCritic:
        config = self.behaviour.config.behaviour
        return TwinCritic(config.width, config.critic_layers)

    def init(self, key: jax.Array, example: Trace) -> dict[str, Params]:
        return {"critic": self.network.init(key, *example)}

    def starts(self, replayed: Trace) -> jax.Array:
        return replayed.features[0, :: self.behaviour.config.behaviour.start_stride]

    def losses(
        self,
        params: dict[str, Params],
        target: Params,
        replayed: Trace,
        imagined: Trace,
        keys: jax.Array,
    ) -> Metrics:
        behaviour, config = self.behaviour, self.behaviour.config.behaviour
        first, last = (jax.tree.map(lambda field, t=t: field[t], replayed) for t in (0, -1))
        noise = normal_each(keys, len(first.actions) // len(keys), 2, behaviour.action_dim)
        first_noise, last_noise = jax.lax.collapse(noise, 0, 2).swapaxes(0, 1)

        def discounted(trace: Trace, final_value: jax.Array) -> jax.Array:
            rewards = behaviour.rewards(
                params["discriminator"], jax.tree.map(lambda x: x[:-1], trace)
            )
            values = jnp.broadcast_to(final_value, rewards.shape)
            return losses.lambda_returns(rewards, values, config.discount, 1.0)[0]

        following = behaviour.act(params["actor"], last.features, last_noise)
        returns = discounted(replayed, jnp.minimum(*self._values(target, last.features, following)))
        errors = jnp.stack(self._values(params["critic"], *first)) - stop_gradient(returns)

        # The actor gains both from the critic directly and through the imagined steps.
        critic, features = stop_gradient(params["critic"]), first.features[::2]
        chosen = behaviour.act(params["actor"], features, first_noise[::2])
        direct = self._values(critic, features, chosen)[0].mean()
        final_value = self._values(critic, imagined.features[-1], imagined.actions[-1])[0]
        through_model = discounted(imagined, final_value).mean()
        gain = (1 - config.return_lambda) * direct + config.return_lambda * through_model
        return {"actor_loss": -gain, "critic_loss": jnp.square(errors).mean()}

    def _values(self, critic: Params, features: jax.Array, actions: jax.Array) -> Any:
        return self.network.apply(critic, features, actions)
