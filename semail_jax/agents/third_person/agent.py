"""A policy on the simulator's state, rewarded by a discriminator that sees only pixels."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from semail_jax.agents.advantages import episode_mean
from semail_jax.agents.base import DEVICES, Metrics, Params, Rollouts
from semail_jax.agents.descent import clipped_adam, descend
from semail_jax.agents.third_person import losses
from semail_jax.agents.third_person.discriminator import Discriminator, Pair
from semail_jax.agents.trpo import Experience, Trpo
from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.replay import Batch, Windows
from semail_jax.keys import normal_each

MIN_SPREAD = 1e-2  # of an observation that hardly varies
OBSERVATION_LIMIT = 10.0  # in spreads


class LearnerState(NamedTuple):
    policy: Params
    centre: jax.Array  # of the observations
    spread: jax.Array
    discriminator: Params
    optimiser: optax.OptState
    beta: jax.Array  # the bottleneck's multiplier


@dataclasses.dataclass(frozen=True)
class ThirdPersonAgent:
    config: Config
    action_dim: int
    observation_size: int
    demos_in_replay = False

    @property
    def discriminator(self) -> Discriminator:
        return Discriminator(self.config.third_person)

    @property
    def trpo(self) -> Trpo:
        cut = self.config.train.episode_steps < self.config.env.episode_steps
        return Trpo(self.config.trpo, self.action_dim, cut)

    @property
    def optimiser(self) -> optax.GradientTransformation:
        return clipped_adam(self.config.third_person.learning_rate, self.config.train.gradient_clip)

    def init(self, key: jax.Array) -> LearnerState:
        policy_key, judge_key = jax.random.split(key)
        pair, beta = (jnp.zeros((1, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8),) * 2, jnp.float32(0)
        judge = self.discriminator.init(judge_key, pair, pair, None, beta, key[None], method="loss")
        centre = jnp.zeros(self.observation_size)
        policy = self.trpo.init(policy_key, centre)
        return LearnerState(policy, centre, centre + 1, judge, self.optimiser.init(judge), beta)

    def initial_memory(self, batch: int) -> None:
        return None

    def act(
        self,
        state: LearnerState,
        memory: None,
        observations: jax.Array,
        previous_actions: jax.Array,
        keys: jax.Array,
        explore: jax.Array,
    ) -> tuple[None, jax.Array]:
        """Samples may leave [-1, 1]: TRPO needs them as drawn, and the task clips them."""
        policy = self.trpo.policy(state.policy, _normalised(state, observations))
        sample = policy.mean() + policy.stddev() * normal_each(keys, self.action_dim)
        return memory, jnp.where(explore, sample, jnp.clip(policy.mean(), -1, 1))

    def update(self, state: LearnerState, batch: Batch) -> tuple[LearnerState, Metrics]:
        """One step of the discriminator, on the first and last frame of each window."""
        config = self.config.third_person
        groups = _ends(batch.replay), _ends(batch.expert), next(map(_ends, batch.priors), None)
        loss = functools.partial(self.discriminator.apply, method="loss")
        gradient, metrics = jax.grad(loss, has_aux=True)(
            state.discriminator, *groups, state.beta, batch.keys
        )
        judge, optimiser, skipped = descend(
            self.optimiser, state.discriminator, state.optimiser, gradient
        )
        metrics, beta = jax.lax.pmean(metrics, DEVICES), state.beta
        if config.bottleneck:
            kl = jnp.where(skipped, config.information_limit, metrics["bottleneck_kl"])
            metrics["beta"] = beta = losses.next_multiplier(
                beta, kl, config.information_limit, config.beta_rate
            )
        state = state._replace(discriminator=judge, optimiser=optimiser, beta=beta)
        return state, metrics | {"skipped": skipped}

    def calibrate(self, state: LearnerState, rollouts: Rollouts) -> tuple[LearnerState, Metrics]:
        """The scale then stays: a change of it would move the policy past its KL bound."""
        early = rollouts.observation[:, : self.config.trpo.calibration_steps]
        centre = episode_mean(early)
        variance = episode_mean(jnp.square(early - centre))
        return state._replace(centre=centre, spread=jnp.sqrt(variance) + MIN_SPREAD), {}

    def reinforce(self, state: LearnerState, rollouts: Rollouts) -> tuple[LearnerState, Metrics]:
        """The action taken from o_t earns the discriminator's opinion of (o_t, o_t+n)."""
        gap = self.config.train.window - 1

        def judge(images: jax.Array) -> jax.Array:
            pair = images[:-gap], images[gap:]
            return jnp.asarray(
                self.discriminator.apply(state.discriminator, pair, method="rewards")
            )

        rewards = jax.lax.map(judge, rollouts.image)
        observations = _normalised(state, rollouts.observation[:, : 1 + rewards.shape[1]])
        actions = rollouts.action[:, 1 : 1 + rewards.shape[1]]
        policy, metrics = self.trpo.update(state.policy, Experience(observations, actions, rewards))
        metrics["reward"] = jax.lax.pmean(rewards.mean(), DEVICES)
        return state._replace(policy=policy), metrics


def _normalised(state: LearnerState, observations: jax.Array) -> jax.Array:
    scaled = (observations - state.centre) / state.spread
    return jnp.clip(scaled, -OBSERVATION_LIMIT, OBSERVATION_LIMIT)


def _ends(windows: Windows) -> Pair:
    return windows.image[:, 0], windows.image[:, -1]
