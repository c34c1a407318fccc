"""Algorithm 1's two halves: acting from z+, and one training iteration."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.base import DEVICES, Metrics, Params, Separation
from semail_jax.agents.world_model.behaviour import Behaviour, Pairs
from semail_jax.agents.world_model.model import WorldModel
from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.replay import Batch, Windows
from semail_jax.keys import normal_each, split_each
from semail_jax.networks.rssm import RSSM, Latent


class LearnerState(NamedTuple):
    params: dict[str, Params]  # model, actor, discriminator, and critic if there is one
    optimisers: dict[str, optax.OptState]
    target_critic: Params


@dataclasses.dataclass(frozen=True)
class WorldModelAgent:
    config: Config
    action_dim: int

    @property
    def model(self) -> WorldModel:
        return WorldModel(self.config.model, self.action_dim)

    @property
    def behaviour(self) -> Behaviour:
        return Behaviour(self.config.behaviour, self.action_dim)

    @property
    def demos_in_replay(self) -> bool:
        return self.config.model.expert_data == "replay"

    def init(self, key: jax.Array) -> LearnerState:
        model_key, behaviour_key = jax.random.split(key)
        shape = (1, self.config.train.window)
        blank = Windows(
            jnp.zeros((*shape, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8),
            jnp.zeros((*shape, self.action_dim)),
        )
        init_model = jax.vmap(
            lambda: self.model.init(model_key, blank, key[None], method="loss"),
            axis_name=DEVICES,
            axis_size=1,
            out_axes=None,
        )
        params = self.behaviour.init(behaviour_key, self.initial_memory(1).features)
        params["model"] = init_model()
        optimisers = {name: self._optimiser(name).init(part) for name, part in params.items()}
        return LearnerState(params, optimisers, jax.tree.map(jnp.copy, params.get("critic")))

    def initial_memory(self, batch: int) -> Latent:
        return self._task_rssm.initial(batch)

    def act(
        self,
        state: LearnerState,
        memory: Latent,
        images: jax.Array,
        previous_actions: jax.Array,
        keys: jax.Array,
        explore: jax.Array,
    ) -> tuple[Latent, jax.Array]:
        state_keys, noise_keys = split_each(keys, 2)
        step = Windows(images[:, None], previous_actions[:, None])
        latents = self._run_model(state.params["model"], "task_states", step, state_keys, memory)
        memory = jax.tree.map(lambda field: field[0], latents)
        noise = explore * normal_each(noise_keys, 2, self.action_dim)
        actions = self.behaviour.act(state.params["actor"], memory.features, noise[:, 0])
        return memory, jnp.clip(actions + self.config.behaviour.action_noise * noise[:, 1], -1, 1)

    def update(self, state: LearnerState, batch: Batch) -> tuple[LearnerState, Metrics]:
        model_keys, expert_keys, behaviour_keys = split_each(batch.keys, 3)
        model = state.params["model"]
        expert_half = self.config.model.expert_data == "half"

        windows, keys = batch.replay, model_keys
        if expert_half:
            windows, keys = jax.tree.map(_interleave, (windows, keys), (batch.expert, expert_keys))
        model_gradient, (posteriors, metrics) = jax.grad(self._run_model, has_aux=True)(
            model, "loss", windows, keys
        )

        if expert_half:
            expert_states = jax.tree.map(lambda field: field[:, 1::2], posteriors)
        else:
            expert_states = self._run_model(model, "task_states", batch.expert, expert_keys)
        # The action taken from the state at t is the one that produced the image at t + 1.
        expert = Pairs(expert_states.features[:-1], batch.expert.action.swapaxes(0, 1)[1:])

        def dynamics(latent: Latent, action: jax.Array, noise: jax.Array) -> Any:
            params = {"params": model["params"]["task_rssm"]}
            return self._task_rssm.apply(params, latent, action, noise, method="imagine")

        heads = {name: part for name, part in state.params.items() if name != "model"}
        gradients, behaviour_metrics = jax.grad(self.behaviour.loss, has_aux=True)(
            heads, state.target_critic, dynamics, posteriors, expert, behaviour_keys
        )
        gradients, metrics = jax.lax.pmean(
            (gradients | {"model": model_gradient}, metrics | behaviour_metrics), DEVICES
        )
        return self._descend(state, gradients), metrics

    def separate(self, state: LearnerState, windows: Windows, keys: jax.Array) -> Separation:
        return self._run_model(state.params["model"], "separate", windows, keys)

    @property
    def _task_rssm(self) -> RSSM:
        return RSSM(self.config.model.task_memory, self.config.model.stochastic)

    def _run_model(self, params: Params, method: str, *inputs: Any) -> Any:
        return self.model.apply(params, *inputs, method=method)

    def _optimiser(self, name: str) -> optax.GradientTransformation:
        settings = self.config.model if name == "model" else self.config.behaviour
        clip = optax.clip_by_global_norm(self.config.train.gradient_clip)
        return optax.chain(clip, optax.adam(settings.learning_rate, eps=1e-7))

    def _descend(self, state: LearnerState, gradients: dict[str, Params]) -> LearnerState:
        params, optimisers = {}, {}
        for name, gradient in gradients.items():
            steps, optimisers[name] = self._optimiser(name).update(gradient, state.optimisers[name])
            params[name] = optax.apply_updates(state.params[name], steps)
        rate = self.config.behaviour.critic_target_rate
        target = optax.incremental_update(params.get("critic"), state.target_critic, rate)
        return LearnerState(params, optimisers, target)


def _interleave(first: jax.Array, second: jax.Array) -> jax.Array:
    """Alternates rows, so that each device's share has the same order as the whole batch."""
    return jnp.stack([first, second], 1).reshape(-1, *first.shape[1:])
