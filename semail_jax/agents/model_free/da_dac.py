"""DA-DAC: DrQ's SAC on shifted stacks of frames, under DAC's adversarial reward."""

import dataclasses
import functools
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax.lax import stop_gradient

from semail_jax.agents import adversarial
from semail_jax.agents.base import DEVICES, Metrics, Params
from semail_jax.agents.descent import clipped_adam, descend
from semail_jax.agents.sac import Sac, Transition
from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.replay import Batch
from semail_jax.keys import normal_each, split_each
from semail_jax.networks import drq, patch
from semail_jax.networks.layers import image_options
from semail_jax.networks.mlp import MLP
from semail_jax.presets.families import STACKED_FRAMES

ENCODERS = {"patch": patch, "conv": drq}


class StackEncoder(nn.Module):
    config: Config

    @nn.compact
    def __call__(self, stacks: jax.Array) -> jax.Array:
        """From uint8 [rows, STACKED_FRAMES, height, width, 3]."""
        model, networks = self.config.model, ENCODERS[self.config.model.networks]
        packed = jnp.concatenate([networks.pack(stacks[:, t]) for t in range(STACKED_FRAMES)], -2)
        options = image_options(model)._replace(whitened=model.whitened)
        features = networks.Encoder(model.task_depth, options)(packed / 255 - 0.5).features
        return jnp.tanh(nn.LayerNorm()(nn.Dense(self.config.da_dac.features)(features)))


class LearnerState(NamedTuple):
    params: dict[str, Params]  # encoder, sac and discriminator
    target_critics: Params
    optimiser: optax.OptState


@dataclasses.dataclass(frozen=True)
class DaDacAgent:
    config: Config
    action_dim: int
    demos_in_replay = False

    @property
    def encoder(self) -> StackEncoder:
        return StackEncoder(self.config)

    @property
    def sac(self) -> Sac:
        return Sac.of(self.config.sac, self.action_dim)

    @property
    def discriminator(self) -> MLP:
        return MLP(1, self.config.sac.width, layers=2, activation=nn.relu)

    @property
    def optimiser(self) -> optax.GradientTransformation:
        return clipped_adam(self.config.sac.learning_rate, self.config.train.gradient_clip)

    def init(self, key: jax.Array) -> LearnerState:
        encoder_key, sac_key, judge_key = jax.random.split(key, 3)
        features, encoder = self.encoder.init_with_output(encoder_key, self.initial_memory(1))
        sac = self.sac.init(sac_key, features[0]).params
        judged = jnp.zeros((1, features.size + self.action_dim))
        judge = self.discriminator.init(judge_key, judged)
        params = {"encoder": encoder, "sac": sac, "discriminator": judge}
        target = jax.tree.map(jnp.copy, sac["critics"])
        return LearnerState(params, target, self.optimiser.init(params))

    def initial_memory(self, batch: int) -> jax.Array:
        return jnp.zeros((batch, STACKED_FRAMES, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8)

    def act(
        self,
        state: LearnerState,
        memory: jax.Array,
        observations: jax.Array,
        previous_actions: jax.Array,
        keys: jax.Array,
        explore: jax.Array,
    ) -> tuple[jax.Array, jax.Array]:
        newest = observations[:, None]
        # Before an episode's first frame, the scene stood still.
        earlier = jnp.where(memory.any((1, 2, 3, 4), keepdims=True), memory[:, 1:], newest)
        stacks = jnp.concatenate([earlier, newest], 1)
        features = self._encode(state.params["encoder"], stacks)
        noise = explore * normal_each(keys, self.action_dim)
        return stacks, self.sac.sample(state.params["sac"]["actor"], features, noise)[0]

    def update(self, state: LearnerState, batch: Batch) -> tuple[LearnerState, Metrics]:
        gradient, metrics = jax.grad(self._loss, has_aux=True)(
            state.params, state.target_critics, batch
        )
        params, optimiser, metrics["skipped"] = descend(
            self.optimiser, state.params, state.optimiser, gradient
        )
        target = self.sac.follow(params["sac"], state.target_critics)
        return LearnerState(params, target, optimiser), jax.lax.pmean(metrics, DEVICES)

    def _loss(
        self, params: dict[str, Params], target_critics: Params, batch: Batch
    ) -> tuple[jax.Array, Metrics]:
        """A window is a stack and the frame after it. Only the critic trains the encoder."""
        config, (*shift_keys, share_keys, noise_keys) = self.config, split_each(batch.keys, 5)
        stacks = batch.replay.image[:, :-1], batch.replay.image[:, 1:], batch.expert.image[:, :-1]
        shift = jax.vmap(functools.partial(shifted, reach=config.da_dac.shift))
        features, following, shown = (
            self._encode(params["encoder"], shift(*one))
            for one in zip(stacks, shift_keys, strict=True)
        )
        actions = batch.replay.action[:, -1]

        def logits(judged: jax.Array) -> jax.Array:
            return jnp.asarray(self.discriminator.apply(params["discriminator"], judged))[:, 0]

        played = jnp.concatenate([stop_gradient(features), actions], -1)
        expert = jnp.concatenate([stop_gradient(shown), batch.expert.action[:, -1]], -1)
        between = expert + jax.vmap(jax.random.uniform)(share_keys)[:, None] * (played - expert)
        slopes = jnp.sqrt(adversarial.squared_slopes(logits, between) + 1e-8)
        sides = logits(expert), logits(played)
        metrics = adversarial.verdicts(*sides) | {
            "discriminator_loss": adversarial.discriminator_loss(*sides),
            "gradient_penalty": jnp.square(slopes - 1).mean(),
        }

        transition = Transition(features, actions, sides[1], config.sac.discount, following)
        noise = normal_each(noise_keys, 2, self.action_dim).swapaxes(0, 1)
        total, sac_metrics = self.sac.loss(params["sac"], target_critics, transition, noise)
        total += metrics["discriminator_loss"]
        total += config.da_dac.penalty_weight * metrics["gradient_penalty"]
        return total, metrics | sac_metrics

    def _encode(self, encoder: Params, stacks: jax.Array) -> jax.Array:
        return jnp.asarray(self.encoder.apply(encoder, stacks))


def shifted(stack: jax.Array, key: jax.Array, reach: int) -> jax.Array:
    """Moves all frames alike, by up to `reach` pixels each way, repeating their edges."""
    padded = jnp.pad(stack, ((0, 0), (reach, reach), (reach, reach), (0, 0)), mode="edge")
    row, column = jax.random.randint(key, (2,), 0, 2 * reach + 1)
    return jax.lax.dynamic_slice(padded, (0, row, column, 0), stack.shape)
