"""Algorithm 1's two halves: acting from z+, and one training iteration."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.base import DEVICES, Metrics, Params, Separation, on_one_device
from semail_jax.agents.descent import clipped_adam, descend
from semail_jax.agents.world_model.behaviour import Behaviour
from semail_jax.agents.world_model.critics import ImaginedCritic, ReplayedCritic
from semail_jax.agents.world_model.model import WorldModel
from semail_jax.agents.world_model.trace import RecentTraces, Trace
from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.replay import Batch, Windows
from semail_jax.keys import normal_each, split_each
from semail_jax.networks.rssm import Latent


class LearnerState(NamedTuple):
    params: dict[str, Params]  # model, actor, discriminator, and critic if there is one
    optimisers: dict[str, optax.OptState]
    target_critic: Params
    average_actor: Params  # the one that acts
    recent: list[RecentTraces]  # of replay and of the expert, for the replayed critic


@dataclasses.dataclass(frozen=True)
class WorldModelAgent:
    config: Config
    action_dim: int

    @property
    def model(self) -> WorldModel:
        return WorldModel(self.config.model, self.action_dim)

    @property
    def behaviour(self) -> Behaviour:
        return Behaviour(self.config, self.action_dim)

    @property
    def critic(self) -> ImaginedCritic | ReplayedCritic:
        replayed = self.config.behaviour.critic == "replayed"
        return ReplayedCritic(self.behaviour) if replayed else ImaginedCritic(self.behaviour)

    @property
    def demos_in_replay(self) -> bool:
        return self.config.model.expert_data == "replay"

    def init(self, key: jax.Array) -> LearnerState:
        model_key, behaviour_key, critic_key = jax.random.split(key, 3)
        train = self.config.train
        blank = Windows(
            jnp.zeros((1, train.window, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8),
            jnp.zeros((1, train.window, self.action_dim)),
        )
        model = on_one_device(
            lambda: self.model.init(model_key, blank, key[None], _no_reward, method="loss")
        )
        example = Trace(self.initial_memory(1).features, blank.action[:, 0])
        params = {"model": model} | self.behaviour.init(behaviour_key, example)
        params |= self.critic.init(critic_key, example)
        optimisers = {name: self._optimiser(name).init(part) for name, part in params.items()}

        recent = []
        if isinstance(self.critic, ReplayedCritic):
            slots = self.config.behaviour.recent_updates * train.batch
            sizes = (slots, train.window, example.features.shape[-1], self.action_dim)
            recent = [RecentTraces.empty(*sizes), RecentTraces.empty(*sizes)]
        critic, actor = jax.tree.map(jnp.copy, (params.get("critic"), params["actor"]))
        return LearnerState(params, optimisers, critic, actor, recent)

    def initial_memory(self, batch: int) -> Latent:
        return self.behaviour.rssm.initial(batch)

    def act(
        self,
        state: LearnerState,
        memory: Latent,
        observations: jax.Array,
        previous_actions: jax.Array,
        keys: jax.Array,
        explore: jax.Array,
    ) -> tuple[Latent, jax.Array]:
        state_keys, noise_keys = split_each(keys, 2)
        step = Windows(observations[:, None], previous_actions[:, None])
        latents = self.run_model(state.params["model"], "task_states", step, state_keys, memory)
        memory = jax.tree.map(lambda field: field[0], latents)
        noise = explore * normal_each(noise_keys, 2, self.action_dim)
        actions = self.behaviour.act(state.average_actor, memory.features, noise[:, 0])
        return memory, jnp.clip(actions + self.config.behaviour.action_noise * noise[:, 1], -1, 1)

    def update(self, state: LearnerState, batch: Batch) -> tuple[LearnerState, Metrics]:
        """The heads learn from the model as it was when it inferred their states."""
        model_keys, behaviour_keys = split_each(batch.keys, 2)
        gradient, traces, metrics = self._model_gradient(state.params, batch, model_keys)
        if state.recent:
            state, behaviour_metrics = self._imitate_from_recent(state, traces, behaviour_keys)
        else:
            state, behaviour_metrics = self._imitate(state, *traces, behaviour_keys)
        state, skipped = self._descend(state, {"model": gradient})
        metrics |= behaviour_metrics | {"skipped": skipped + behaviour_metrics["skipped"]}
        return state, jax.lax.pmean(metrics, DEVICES)

    def separate(self, state: LearnerState, windows: Windows, keys: jax.Array) -> Separation:
        return self.run_model(state.params["model"], "separate", windows, keys)

    def _model_gradient(
        self, params: dict[str, Params], batch: Batch, keys: jax.Array
    ) -> tuple[Params, tuple[Trace, Trace], Metrics]:
        """Also returns the task posteriors of the replay windows and of the expert's."""
        replay, shown = zip((batch.replay, batch.expert), split_each(keys, 2), strict=True)
        model, differentiate = params["model"], jax.grad(self.run_model, has_aux=True)

        def judge(trace: Trace) -> jax.Array:
            return jax.nn.sigmoid(self.behaviour.logits(params["discriminator"], trace))

        if self.config.model.expert_data == "half":
            both = jax.tree.map(_joined, replay, shown)
            gradient, (states, metrics) = differentiate(model, "loss", *both, judge)
            replayed, expert = jnp.split(states.features, 2, axis=1)
        else:
            gradient, (states, metrics) = differentiate(model, "loss", *replay, judge)
            replayed = states.features
            expert = self.run_model(model, "task_states", *shown).features
        traces = Trace.of(replayed, batch.replay.action), Trace.of(expert, batch.expert.action)
        return gradient, traces, metrics

    def _imitate_from_recent(
        self, state: LearnerState, traces: tuple[Trace, Trace], keys: jax.Array
    ) -> tuple[LearnerState, Metrics]:
        config = self.config.behaviour
        replay, demos = (ring.add(trace) for ring, trace in zip(state.recent, traces, strict=True))

        def step(state: LearnerState, keys: jax.Array) -> tuple[LearnerState, Metrics]:
            replay_keys, expert_keys, keys = split_each(keys, 3)
            replayed = replay.sample(replay_keys, config.transitions, config.lookahead + 1)
            return self._imitate(
                state, replayed, demos.sample(expert_keys, config.transitions // 4, 1), keys
            )

        state, metrics = jax.lax.scan(
            step, state._replace(recent=[]), split_each(keys, config.steps)
        )
        return state._replace(recent=[replay, demos]), jax.tree.map(jnp.mean, metrics)

    def _imitate(
        self, state: LearnerState, replayed: Trace, expert: Trace, keys: jax.Array
    ) -> tuple[LearnerState, Metrics]:
        """One step on the sum of the heads' losses, each of which reaches only its own head."""
        behaviour, critic = self.behaviour, self.critic
        imagination_keys, critic_keys, penalty_keys = split_each(keys, 3)
        rssm = {"params": state.params["model"]["params"]["task_rssm"]}

        def loss(heads: dict[str, Params]) -> tuple[jax.Array, Metrics]:
            imagined = behaviour.imagine(
                heads["actor"], rssm, critic.starts(replayed), imagination_keys
            )
            terms = critic.losses(heads, state.target_critic, replayed, imagined, critic_keys)
            regulariser, actor_metrics = behaviour.actor_regulariser(
                heads["actor"], expert, imagined
            )
            adversarial, metrics = behaviour.discriminator_loss(
                heads["discriminator"], expert, imagined, penalty_keys
            )
            return sum(terms.values()) + regulariser + adversarial, terms | actor_metrics | metrics

        heads = {name: part for name, part in state.params.items() if name != "model"}
        gradients, metrics = jax.grad(loss, has_aux=True)(heads)
        state, metrics["skipped"] = self._descend(state, gradients)
        config = self.config.behaviour
        critic_params, actor_params = state.params.get("critic"), state.params["actor"]
        return state._replace(
            target_critic=optax.incremental_update(
                critic_params, state.target_critic, config.critic_target_rate
            ),
            average_actor=optax.incremental_update(
                actor_params, state.average_actor, config.actor_average_rate
            ),
        ), metrics

    def _descend(
        self, state: LearnerState, gradients: dict[str, Params]
    ) -> tuple[LearnerState, jax.Array]:
        """Also counts the networks whose step was skipped."""
        params, optimisers, skipped = dict(state.params), dict(state.optimisers), {}
        for name, gradient in gradients.items():
            params[name], optimisers[name], skipped[name] = descend(
                self._optimiser(name), params[name], optimisers[name], gradient
            )
        return state._replace(params=params, optimisers=optimisers), optax.tree.sum(skipped)

    def _optimiser(self, name: str) -> optax.GradientTransformation:
        model, clip = self.config.model, self.config.train.gradient_clip
        if name == "model":
            return clipped_adam(model.learning_rate, clip, model.halving_updates)
        return clipped_adam(self.config.behaviour.learning_rate, clip)

    def run_model(self, params: Params, method: str, *inputs: Any) -> Any:
        return self.model.apply(params, *inputs, method=method)


def _no_reward(trace: Trace) -> jax.Array:
    return jnp.zeros(trace.actions.shape[:2])


def _joined(first: jax.Array, second: jax.Array) -> jax.Array:
    return jnp.concatenate([first, second])
