"""Judges pairs of frames. Its logit is that of the expert, where the paper's is the agent's."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.agents.adversarial import REWARDS, discriminator_loss, reverse_gradient, verdicts
from semail_jax.agents.base import Metrics
from semail_jax.agents.third_person import losses
from semail_jax.config import ThirdPersonConfig
from semail_jax.keys import normal_each
from semail_jax.networks import patch, pooled
from semail_jax.networks.layers import Options
from semail_jax.networks.mlp import MLP
from semail_jax.networks.rssm import Gaussian

ENCODERS = {"pooled": pooled, "patch": patch}
CODES = 8  # drawn for each reward
Pair = tuple[jax.Array, jax.Array]  # uint8 [rows, height, width, 3]: o_t and o_t+n


class Discriminator(nn.Module):
    config: ThirdPersonConfig

    def setup(self) -> None:
        config = self.config
        self.encoder = ENCODERS[config.networks].Encoder(config.depth, Options())
        self.projection = nn.Dense(config.width)
        self.code_head = nn.Dense(2 * config.code_size)
        self.class_head = MLP(1, config.width, layers=2, activation=nn.relu)
        self.domain_head = MLP(1, config.width, layers=2, activation=nn.relu)

    def rewards(self, pair: Pair) -> jax.Array:
        """Averaged over codes. The mean code would not do: the expert's pay no KL, and so can be
        told from the agent's by a narrow spread alone.
        """
        noise = jax.random.normal(jax.random.key(0), (CODES, 1, self.config.code_size))
        logits = self._logits(self._features(pair)[None], noise)
        return REWARDS[self.config.reward](logits).mean(0)

    def loss(
        self, agent: Pair, expert: Pair, prior: Pair | None, beta: jax.Array, keys: jax.Array
    ) -> tuple[jax.Array, Metrics]:
        """`prior` is a non-expert in the expert's domain."""
        config = self.config
        groups = [agent, expert] if prior is None else [agent, expert, prior]
        joined = self._features(jax.tree.map(lambda *frames: jnp.concatenate(frames), *groups))
        features = joined.reshape(len(groups), len(keys), -1)
        noise = normal_each(keys, len(groups), config.code_size).swapaxes(0, 1)
        logits = self._logits(features, noise)
        total = discriminator_loss(logits[1], logits[::2])
        metrics = {"discriminator_loss": total} | verdicts(logits[1], logits[0])
        if config.domain_weight:
            first_frames = features[..., : config.width]
            domains = self.domain_head(reverse_gradient(first_frames, config.reversal))
            metrics["domain_loss"] = discriminator_loss(domains[1:], domains[0])
            total += config.domain_weight * metrics["domain_loss"]
        if config.bottleneck:
            metrics["bottleneck_kl"] = losses.bottleneck_kl(self._code(features[0]))
            total += beta * metrics["bottleneck_kl"]
        return total, metrics

    def _features(self, pair: Pair) -> jax.Array:
        packed = [ENCODERS[self.config.networks].pack(frames) for frames in pair]
        if self.config.difference:
            difference = losses.image_difference(*packed)
            blind = self.config.colour_blind
            return self._embed(losses.changed_pixels(difference) if blind else difference)
        return jnp.concatenate([self._embed(frames / 255 - 0.5) for frames in packed], -1)

    def _embed(self, patches: jax.Array) -> jax.Array:
        return nn.relu(self.projection(self.encoder(patches).features))

    def _code(self, features: jax.Array) -> Gaussian:
        return Gaussian.of(self.code_head(features))

    def _logits(self, features: jax.Array, noise: jax.Array) -> jax.Array:
        if self.config.bottleneck:
            code = self._code(features)
            features = code.mean + code.std * noise
        return self.class_head(features)[..., 0]
