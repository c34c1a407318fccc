"""Behaviour cloning from the last three frames, through SeMAIL's own task encoder."""

import dataclasses
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.base import DEVICES, Metrics, Params, on_one_device
from semail_jax.agents.descent import clipped_adam, descend
from semail_jax.agents.palette import Palette
from semail_jax.agents.world_model.losses import focus_loss
from semail_jax.agents.world_model.model import IMAGE_NETWORKS
from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.replay import Batch, Windows
from semail_jax.networks.layers import image_options
from semail_jax.networks.mlp import MLP, on_rows, runs_of
from semail_jax.presets.families import STACKED_FRAMES

EMBEDDING = 128
ERROR_WEIGHT = 400.0  # beside `model.focus_weight`, as SeMAIL's errors in actions have


class Cloner(nn.Module):
    config: Config
    action_dim: int

    def setup(self) -> None:
        model, behaviour = self.config.model, self.config.behaviour
        options = image_options(model)._replace(whitened=model.whitened)
        self.palette = Palette(model.spared_outline)
        self.encoder = IMAGE_NETWORKS[model.networks].Encoder(model.task_depth, options)
        self.projection = nn.Dense(EMBEDDING)
        self.norm = nn.LayerNorm()
        self.head = MLP(self.action_dim, behaviour.width, behaviour.actor_layers, nn.relu)

    def embed(self, images: jax.Array) -> tuple[jax.Array, jax.Array]:
        pack = IMAGE_NETWORKS[self.config.model.networks].pack
        pixels = pack(images) / 255 - 0.5
        if self.config.model.palette:
            pixels *= pack(self.palette.gains(images))
        features, responses = self.encoder(pixels)
        return self.norm(self.projection(features)), responses

    def actions(self, embeddings: jax.Array) -> jax.Array:
        """From each run of `STACKED_FRAMES` along [batch, time, ...]."""
        return jnp.tanh(self.head(runs_of(embeddings, STACKED_FRAMES)))

    def loss(self, windows: Windows) -> tuple[jax.Array, Metrics]:
        embeddings, responses = on_rows(self.embed, windows.image)
        error = self.actions(embeddings[:, :-1]) - windows.action[:, STACKED_FRAMES:]
        cloning, focus = jnp.square(error).mean(), focus_loss(responses)
        total = ERROR_WEIGHT * cloning + self.config.model.focus_weight * focus
        if self.config.model.palette:
            total += self.palette.loss(windows.image)
        return total, {"cloning_loss": cloning, "focus_loss": focus}


class LearnerState(NamedTuple):
    params: Params
    optimiser: optax.OptState
    average: Params  # the weights that act


@dataclasses.dataclass(frozen=True)
class CloningAgent:
    config: Config
    action_dim: int
    demos_in_replay = False

    @property
    def network(self) -> Cloner:
        return Cloner(self.config, self.action_dim)

    @property
    def optimiser(self) -> optax.GradientTransformation:
        return clipped_adam(self.config.model.learning_rate, self.config.train.gradient_clip)

    def init(self, key: jax.Array) -> LearnerState:
        blank = Windows(
            jnp.zeros((1, STACKED_FRAMES + 1, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8),
            jnp.zeros((1, STACKED_FRAMES + 1, self.action_dim)),
        )
        params = on_one_device(lambda: self.network.init(key, blank, method="loss"))
        return LearnerState(params, self.optimiser.init(params), jax.tree.map(jnp.copy, params))

    def initial_memory(self, batch: int) -> jax.Array:
        return jnp.zeros((batch, STACKED_FRAMES - 1, EMBEDDING))

    def act(
        self,
        state: LearnerState,
        memory: jax.Array,
        observations: jax.Array,
        previous_actions: jax.Array,
        keys: jax.Array,
        explore: jax.Array,
    ) -> tuple[jax.Array, jax.Array]:
        network = self.network.bind(state.average)
        newest = network.embed(observations)[0][:, None]
        # Before an episode's first frame, the scene stood still.
        memory = jnp.where(memory.any((1, 2), keepdims=True), memory, newest)
        embeddings = jnp.concatenate([memory, newest], 1)
        return embeddings[:, 1:], network.actions(embeddings)[:, 0]

    def update(self, state: LearnerState, batch: Batch) -> tuple[LearnerState, Metrics]:
        differentiate = jax.grad(self.network.apply, has_aux=True)
        gradient, metrics = differentiate(state.params, batch.expert, method="loss")
        params, optimiser, skipped = descend(
            self.optimiser, state.params, state.optimiser, gradient
        )
        rate = self.config.behaviour.actor_average_rate
        average = optax.incremental_update(params, state.average, rate)
        metrics = jax.lax.pmean(metrics | {"skipped": skipped}, DEVICES)
        return LearnerState(params, optimiser, average), metrics
