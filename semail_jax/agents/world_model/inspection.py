"""What a trained world model sees, imagines and thinks of it. Training does not use this."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp

from semail_jax.agents.base import Separation
from semail_jax.agents.world_model.agent import LearnerState, WorldModelAgent
from semail_jax.agents.world_model.trace import Trace
from semail_jax.config import override
from semail_jax.data.replay import Windows

STRIP = 12  # states in a row


class Strip(NamedTuple):
    pictures: jax.Array  # of z+, [time, episodes, height, width, 3] in [0, 1]
    probabilities: jax.Array  # that the expert is acting, by the discriminator


@dataclasses.dataclass(frozen=True)
class Inspector:
    """`episodes` are whole, so that z+ has the memory that it has in acting."""

    agent: WorldModelAgent

    def latents(self, state: LearnerState, episodes: Windows, keys: jax.Array) -> jax.Array:
        return self.agent.run_model(state.params["model"], "task_states", episodes, keys).features

    def observe(self, state: LearnerState, episodes: Windows, keys: jax.Array) -> Strip:
        """The posteriors from the middle of each episode on."""
        trace = Trace.of(self.latents(state, episodes, keys), episodes.action)
        middle = len(trace.features) // 2
        later = jax.tree.map(lambda field: field[middle : middle + STRIP], trace)
        return self._strip(state, later, episodes, keys)

    def imagine(self, state: LearnerState, episodes: Windows, keys: jax.Array) -> Strip:
        """The policy in the prior, from the middle of each episode."""
        latents = self.latents(state, episodes, keys)
        longer = override(self.agent.config, {"behaviour.horizon": STRIP - 1})
        behaviour = dataclasses.replace(self.agent.behaviour, config=longer)
        rssm = {"params": state.params["model"]["params"]["task_rssm"]}
        trace = behaviour.imagine(state.average_actor, rssm, latents[len(latents) // 2], keys)
        return self._strip(state, trace, episodes, keys)

    def film(
        self, state: LearnerState, episodes: Windows, keys: jax.Array
    ) -> tuple[jax.Array, Separation]:
        """Each decoded frame, and its parts."""
        stride = self.agent.config.model.decode_stride
        whole = jax.tree.map(lambda field: field[:, : field.shape[1] // stride * stride], episodes)
        separation = self.agent.separate(state, whole, keys)
        return whole.image[:, stride - 1 :: stride], separation

    def _strip(
        self, state: LearnerState, trace: Trace, episodes: Windows, keys: jax.Array
    ) -> Strip:
        start = jax.tree.map(lambda field: field[:, : self.agent.config.train.window], episodes)
        pictures = self.agent.run_model(
            state.params["model"], "depict", trace.features, start, keys
        )
        logits = self.agent.behaviour.logits(state.params["discriminator"], trace)
        return Strip(pictures, jnp.asarray(jax.nn.sigmoid(logits)))
