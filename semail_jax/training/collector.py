"""Plays episodes in MJX."""

import functools
import logging
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.data.episode import Episode
from semail_jax.envs import rollout
from semail_jax.envs.env import make_env
from semail_jax.envs.rollout import Playing, Step
from semail_jax.errors import UserError
from semail_jax.experts.policy import load_expert
from semail_jax.keys import normal_each, numbered_keys
from semail_jax.presets import family_of
from semail_jax.training import devices
from semail_jax.training.players import Player, Players

ATTEMPTS = 4  # at an episode whose simulation diverges

logger = logging.getLogger(__name__)


class Order(NamedTuple):
    """What `Collector.collect` was asked for."""

    player: Player
    state: Any
    background: Any
    steps: int
    drawn: bool


class Collector:
    """Plays `train.envs` episodes at once. All players and both lengths share one program."""

    def __init__(self, config: Config, agent: Agent | None = None) -> None:
        self.env = make_env(config.task, config.env, config.domain)
        self._players, self._expert = Players(self.env.action_dim, agent), load_expert(config.task)
        self.has_expert = self._expert is not None
        self.silhouette = jax.jit(jax.vmap(jax.vmap(self.env.silhouette)))
        self._acts_on_state = agent is not None and family_of(config.method).acts_on_state
        self._observe = jax.jit(jax.vmap(jax.vmap(self.env.observe)))
        self._envs = devices.own_share(config.train.envs)  # spare episodes are dropped
        self._stretch = math.gcd(config.env.episode_steps, config.train.episode_steps)
        memory = self._players.initial_memory(self._envs)
        self._begin = devices.over_rows(functools.partial(rollout.begin, self.env, memory))
        self._continue = devices.over_rows(self._play_stretch)

    def collect(
        self,
        player: Player,
        state: Any,
        background: np.ndarray | None,
        key: jax.Array,
        numbers: Sequence[int],
        steps: int | None = None,
        drawn: bool = True,
    ) -> Step:
        """Plays and fetches the episodes with these numbers in `key`'s stream.

        They last `steps` simulator steps, by default the task's whole episode. `drawn=False` says
        that nobody needs the images.
        """
        order = Order(player, state, background, steps or self.env.config.episode_steps, drawn)
        played = self._play(order, key, numbers)
        for retry_key in (*jax.random.split(key, ATTEMPTS - 1), None):
            if not (diverged := _diverged(played)).any():
                break
            if retry_key is None:
                raise UserError(
                    f"The simulation diverged in {ATTEMPTS} attempts at one episode. "
                    "Try a shorter time step, or more damping."
                )
            logger.warning("%d simulations diverged, and start anew.", diverged.sum())
            lost = np.array(numbers)[diverged].tolist()
            again = self._play(order, retry_key, lost)
            for field, rows in zip(*map(jax.tree.leaves, (played, again)), strict=True):
                field[diverged] = rows
        return played

    def episodes(self, played: Step) -> list[Episode]:
        repeat = self.env.config.action_repeat
        fields = jax.device_get((played.image, played.action, played.reward))
        states: Any = [None] * len(played.image)
        if self._acts_on_state:
            states = np.asarray(self._observe(played.state))
        return [
            Episode(image, action, reward, False, repeat, state)
            for image, action, reward, state in zip(*fields, states, strict=True)
        ]

    def _play(self, order: Order, key: jax.Array, numbers: Sequence[int]) -> Step:
        order, batches = order._replace(background=devices.replicate(order.background)), []
        for first in range(0, len(numbers), self._envs):
            keys = numbered_keys(key, np.resize(numbers[first:], self._envs).tolist())
            batches.append(self._play_batch(order, devices.split_rows(keys)))
        return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(numbers)], *batches)

    def _play_batch(self, order: Order, keys: jax.Array) -> Step:
        """Draws whatever the order says: one program serves all."""
        playing = self._begin(order.background, keys)
        rows = [jax.tree.map(lambda field: np.asarray(field)[:, None], playing.step)]
        for _ in range(order.steps // self._stretch):
            playing, stretch = self._continue(
                int(order.player), order.state, playing, order.background
            )
            rows.append(stretch)
        return jax.tree.map(lambda *parts: np.concatenate(parts, 1), *rows)

    def _play_stretch(
        self, player: jax.Array, state: Any, playing: Playing, background: jax.Array | None
    ) -> tuple[Playing, Step]:
        policy = functools.partial(self._choose, player, state)
        steps = self._stretch // self.env.config.action_repeat
        return rollout.play(self.env, policy, playing, background, steps)

    def _choose(
        self, player: jax.Array, state: Any, memory: Any, step: Step, keys: jax.Array
    ) -> tuple[Any, jax.Array]:
        observed = jax.vmap(self.env.observe)(step.state)
        return self._act(player, state, memory, observed, step.image, step.action, keys)

    def _act(
        self,
        player: jax.Array,
        state: Any,
        memory: Any,
        observed: jax.Array,
        image: jax.Array,
        previous: jax.Array,
        keys: jax.Array,
    ) -> tuple[Any, jax.Array]:
        shown = None
        if self._expert is not None:
            noise = self.env.task.expert_noise * normal_each(keys, self.env.action_dim)
            shown = jnp.clip(self._expert(observed) + noise, -1, 1)
        seen = observed if self._acts_on_state else image
        return self._players.act(player, state, memory, seen, previous, shown, keys)


def _diverged(played: Step) -> np.ndarray:
    """By MuJoCo's own test, which MJX does not make."""
    values = np.concatenate([*played.state.physics, played.action], -1)
    return ~(np.abs(values) < mujoco.mjMAXVAL).all((1, 2))
