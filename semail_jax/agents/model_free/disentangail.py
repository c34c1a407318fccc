"""DisentanGAIL: SAC on state, rewarded from frame codes that say little about their domain."""

import dataclasses
import math
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax.lax import stop_gradient

from semail_jax.agents import adversarial
from semail_jax.agents.base import DEVICES, Metrics, Params, on_one_device
from semail_jax.agents.descent import clipped_adam, descend
from semail_jax.agents.model_free.information import PRIOR_LIMIT, Information, next_beta
from semail_jax.agents.sac import Sac, Transition
from semail_jax.config import Config, DisentangailConfig
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.replay import Batch, Windows
from semail_jax.keys import normal_each, split_each
from semail_jax.networks.frame_code import FrameCode
from semail_jax.networks.mlp import SpectralMLP, on_rows, runs_of

FRAMES = 4
INITIAL_BETA = 0.5
INITIAL_LOG_LAMBDA = math.log(5)
LOG_LAMBDA_RANGE = (math.log(1e-4), math.log(5e3))


class Discriminator(nn.Module):
    config: DisentangailConfig

    def setup(self) -> None:
        self.encoder = FrameCode(self.config.networks, self.config.depth)
        self.head = SpectralMLP(1, 32, layers=2)
        self.expert_information = Information()
        self.prior_information = Information()
        self.log_lambda = self.param("log_lambda", nn.initializers.constant(INITIAL_LOG_LAMBDA), ())

    def rewards(self, images: jax.Array) -> jax.Array:
        """The logit of each run of `FRAMES` along [batch, time, ...]."""
        return self.head(runs_of(on_rows(self.encoder, images).mean, FRAMES))[..., 0]

    def loss(
        self, groups: jax.Array, beta: jax.Array, keys: jax.Array
    ) -> tuple[jax.Array, Metrics]:
        """`groups` are [4, batch, FRAMES, ...]: the expert, the agent, and a random policy in the
        domain of each."""
        code = on_rows(self.encoder, groups, axes=3)
        noise = normal_each(keys, len(groups), *code.mean.shape[2:]).swapaxes(0, 1)
        codes = code.mean + code.std * noise
        logits = self.head(codes.reshape(*codes.shape[:2], -1))[..., 0]
        metrics = adversarial.verdicts(logits[0], logits[1])
        metrics["discriminator_loss"] = adversarial.discriminator_loss(logits[0], logits[1:])

        frames = jax.lax.collapse(codes, 1, 3)
        metrics["lambda"] = stop_gradient(jnp.exp(jnp.clip(self.log_lambda, *LOG_LAMBDA_RANGE)))
        metrics["expert_bits"], expert_loss = self.expert_information(frames[:2], beta)
        metrics["prior_bits"], prior_loss = self.prior_information(frames[2:], metrics["lambda"])
        dual_loss = self.log_lambda * stop_gradient(PRIOR_LIMIT - metrics["prior_bits"])
        return metrics["discriminator_loss"] + expert_loss + prior_loss + dual_loss, metrics


class LearnerState(NamedTuple):
    params: dict[str, Params]  # discriminator and sac
    target_critics: Params
    optimiser: optax.OptState
    beta: jax.Array


@dataclasses.dataclass(frozen=True)
class DisentangailAgent:
    config: Config
    action_dim: int
    observation_size: int
    demos_in_replay = False

    @property
    def discriminator(self) -> Discriminator:
        return Discriminator(self.config.disentangail)

    @property
    def sac(self) -> Sac:
        return Sac.of(self.config.sac, self.action_dim)

    @property
    def optimiser(self) -> optax.GradientTransformation:
        return clipped_adam(self.config.sac.learning_rate, self.config.train.gradient_clip)

    def init(self, key: jax.Array) -> LearnerState:
        judge_key, sac_key = jax.random.split(key)
        groups = jnp.zeros((4, 1, FRAMES, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8)
        beta = jnp.float32(INITIAL_BETA)
        judge = on_one_device(
            lambda: self.discriminator.init(judge_key, groups, beta, key[None], method="loss")
        )
        sac = self.sac.init(sac_key, jnp.zeros(self.observation_size)).params
        params = {"discriminator": judge, "sac": sac}
        target = jax.tree.map(jnp.copy, sac["critics"])
        return LearnerState(params, target, self.optimiser.init(params), beta)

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
        noise = explore * normal_each(keys, self.action_dim)
        return memory, self.sac.sample(state.params["sac"]["actor"], observations, noise)[0]

    def update(self, state: LearnerState, batch: Batch) -> tuple[LearnerState, Metrics]:
        gradient, metrics = jax.grad(self._loss, has_aux=True)(state.params, state, batch)
        params, optimiser, skipped = descend(
            self.optimiser, state.params, state.optimiser, gradient
        )
        beta = jnp.where(skipped, state.beta, next_beta(state.beta, metrics["expert_bits"]))
        target = self.sac.follow(params["sac"], state.target_critics)
        metrics = jax.lax.pmean(metrics | {"beta": beta, "skipped": skipped}, DEVICES)
        return LearnerState(params, target, optimiser, beta), metrics

    def _loss(
        self, params: dict[str, Params], state: LearnerState, batch: Batch
    ) -> tuple[jax.Array, Metrics]:
        code_keys, noise_keys = split_each(batch.keys, 2)
        groups = jnp.stack(
            [one.image[:, :FRAMES] for one in (batch.expert, batch.replay, *batch.priors)]
        )
        judge = self.discriminator.bind(params["discriminator"])
        adversarial_loss, metrics = judge.loss(groups, state.beta, code_keys)
        transitions = self._transitions(
            batch.replay, stop_gradient(judge.rewards(batch.replay.image))
        )
        shape = (transitions.action.shape[1], 2, self.action_dim)
        noise = jnp.moveaxis(normal_each(noise_keys, *shape), 2, 0)
        sac_loss, sac_metrics = self.sac.loss(
            params["sac"], state.target_critics, transitions, noise
        )
        return adversarial_loss + sac_loss, metrics | sac_metrics

    def _transitions(self, windows: Windows, rewards: jax.Array) -> Transition:
        """An action earns the verdict on the frames from the one that it was chosen at."""
        states, count = windows.observation, rewards.shape[1]
        assert states is not None
        actions, following = windows.action[:, 1 : count + 1], states[:, 1 : count + 1]
        return Transition(states[:, :count], actions, rewards, self.config.sac.discount, following)
