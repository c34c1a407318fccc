"""The separated world model: a task branch, a background branch, and their decoders."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from semail_jax.agents.adversarial import reverse_gradient
from semail_jax.agents.base import DEVICES, Metrics, Params, Separation
from semail_jax.agents.chunks import fewest_chunks, mean_in_chunks
from semail_jax.agents.palette import Evidence, Palette
from semail_jax.agents.world_model import losses
from semail_jax.agents.world_model.trace import Trace
from semail_jax.config import ModelConfig
from semail_jax.data.replay import Windows
from semail_jax.keys import normal_each, split_each
from semail_jax.networks import conv, patch
from semail_jax.networks.layers import image_options
from semail_jax.networks.mlp import MLP, on_rows
from semail_jax.networks.rssm import RSSM, Filtered, Latent

IMAGE_NETWORKS = {"conv": conv, "patch": patch}
DECODED_AT_ONCE = 128  # frames, on a CPU


class Decoded(NamedTuple):
    joint: jax.Array
    task: jax.Array | None = None
    mask: jax.Array | None = None
    background: jax.Array | None = None
    background_only: jax.Array | None = None
    mask_logits: jax.Array | None = None


class Inferred(NamedTuple):
    """Latents and embeddings are [time, batch, ...]; images are [batch * decoded times, ...]."""

    embeddings: jax.Array
    responses: jax.Array
    task: Filtered
    background: Filtered | None
    images: jax.Array


class WorldModel(nn.Module):
    config: ModelConfig
    action_dim: int

    def setup(self) -> None:
        config = self.config
        networks = IMAGE_NETWORKS[config.networks]
        options = image_options(config)
        channels = 3 + config.mask_channels * config.separated
        self.palette = Palette(self.config.spared_outline)
        self.task_encoder = networks.Encoder(
            config.task_depth, options._replace(whitened=config.whitened)
        )
        self.task_projection = nn.Dense(config.task_embedding)
        self.task_norm = nn.LayerNorm(use_bias=False, use_scale=False)
        self.task_rssm = RSSM(config.task_memory, config.stochastic)
        self.task_decoder = networks.Decoder(config.task_depth, channels, options)

        self.background_encoder = networks.Encoder(config.background_depth, options)
        self.background_rssm = RSSM(config.background_memory, config.stochastic)
        self.background_decoder = networks.Decoder(config.background_depth, channels, options)
        self.background_only_decoder = networks.Decoder(config.background_depth, 3, options)
        self.mask_mixer = MaskMixer()

        self.inverse_head = MLP(2 * self.action_dim, 256, layers=2)
        self.embedding_head = MLP(config.task_embedding or 32 * config.task_depth, 256, layers=1)
        self.task_reward_head = MLP(1, 256, layers=2)
        self.background_reward_head = MLP(1, 256, layers=2)

    def loss(
        self, windows: Windows, keys: jax.Array, judge: Callable[[Trace], jax.Array]
    ) -> tuple[jax.Array, tuple[Latent, Metrics]]:
        """Equations 3 and 4, plus whichever additions have a weight.

        `judge` gives the discriminator's probabilities, for the pseudo-reward baseline.
        """
        config = self.config
        inferred = self.infer(windows, keys)
        targets = inferred.images, self._evidence(windows.image)
        total, metrics = self._pixel_loss(self._decoded_states(inferred), targets)
        for name, branch in (("task_kl", inferred.task), ("background_kl", inferred.background)):
            if branch is not None:
                divergence = losses.dynamics_loss(branch.posterior, branch.prior, config.kl_balance)
                metrics[name] = jax.lax.pmean(divergence, DEVICES)
                total += config.kl_weight * jnp.maximum(metrics[name], config.free_nats)

        if config.palette:
            total += self.palette.loss(windows.image)
        if config.focus_weight:
            metrics["focus_loss"] = losses.focus_loss(inferred.responses)
            total += config.focus_weight * metrics["focus_loss"]
        if config.inverse_weight:
            metrics["inverse_loss"] = self._inverse_loss(inferred.embeddings, windows.action)
            total += config.inverse_weight * metrics["inverse_loss"]
        if config.embedding_weight:
            predicted = self.embedding_head(inferred.task.latent.features)
            error = predicted - jax.lax.stop_gradient(inferred.embeddings)
            metrics["embedding_loss"] = 0.5 * jnp.square(error).sum(-1).mean()
            total += config.embedding_weight * metrics["embedding_loss"]
        if config.pseudo_reward_weight:
            rewards = judge(Trace.of(inferred.task.latent.features, windows.action))
            errors = self._reward_errors(inferred, jax.lax.stop_gradient(rewards))
            metrics["task_reward_loss"], metrics["background_reward_loss"] = errors
            total += config.pseudo_reward_weight * sum(errors)
        return total, (inferred.task.latent, metrics)

    def reconstruction_loss(
        self, states: tuple, images: jax.Array, evidence: Evidence | None
    ) -> tuple[jax.Array, Metrics]:
        """Equation 4, and our terms on the mask."""
        config, decoded = self.config, self._decode(*states)
        total = losses.observation_loss(
            images, decoded.joint, decoded.background_only, config.background_only_weight
        )
        metrics = {"observation_loss": total}
        if decoded.mask is not None:
            metrics["mask_pixels"] = decoded.mask.sum(losses.IMAGE_AXES).mean()
            total += config.mask_penalty * metrics["mask_pixels"]
        if decoded.mask_logits is not None and evidence is not None:
            metrics["guidance_loss"] = losses.guidance_loss(decoded.mask_logits, evidence)
            total += config.guidance_weight * metrics["guidance_loss"]
        return total, metrics

    def infer(self, windows: Windows, keys: jax.Array) -> Inferred:
        """Both posteriors, from a zero state at the window's start."""
        config = self.config
        task_keys, background_keys = split_each(keys, 2)
        batch, stride = len(keys), config.decode_stride
        embeddings, responses = self._embed(windows.image)
        task = _filter(self.task_rssm, embeddings, windows.action, task_keys)

        decoded_pixels = self._pixels(windows.image)[:, stride - 1 :: stride]
        background = None
        if config.separated:
            actions = windows.action.reshape(batch, -1, stride * self.action_dim)
            if not config.background_sees_actions:  # the paper's AcT assumption
                actions = actions[..., :0]
            features = on_rows(self.background_encoder, decoded_pixels).features.swapaxes(0, 1)
            background = _filter(self.background_rssm, features, actions, background_keys)
        images = jax.lax.collapse(decoded_pixels, 0, 2)
        return Inferred(embeddings, responses, task, background, images)

    def task_states(self, windows: Windows, keys: jax.Array, start: Latent | None = None) -> Latent:
        """z+ alone, [time, batch, ...]: all that the policy and the discriminator ever see."""
        embeddings, _ = self._embed(windows.image)
        return _filter(self.task_rssm, embeddings, windows.action, keys, start).latent

    def separate(self, windows: Windows, keys: jax.Array) -> Separation:
        pictures = functools.partial(self._pictures, rows=len(keys))
        stride = self.config.decode_stride
        times = jnp.arange(stride - 1, windows.image.shape[1], stride)
        states = self._decoded_states(self.infer(windows, keys))
        joint, task, mask, background, *_ = self._decode(*states)
        if task is None or mask is None or background is None:
            return Separation(times, pictures(joint + 0.5))
        parts = (joint + 0.5, mask * (task + 0.5), mask, background + 0.5)
        return Separation(times, *map(pictures, parts))

    def depict(self, features: jax.Array, windows: Windows, keys: jax.Array) -> jax.Array:
        """The task part of [time, batch, ...] z+, masked beside the z- that `windows` end in."""
        background, behind = self.infer(windows, keys).background, None
        if background is not None:
            behind = jnp.tile(background.latent.features[-1], (len(features), 1))
        joint, task, mask, *_ = self._decode(jax.lax.collapse(features, 0, 2), behind)
        part = joint + 0.5 if task is None or mask is None else mask * (task + 0.5)
        return self._pictures(part, len(features))

    def _pixel_loss(self, states: tuple, targets: tuple) -> tuple[jax.Array, Metrics]:
        chunks = fewest_chunks(len(states[0]), DECODED_AT_ONCE)
        if chunks == 1 or not image_options(self.config).as_products or self.is_initializing():
            return self.reconstruction_loss(states, *targets)
        model, params = self.unbind()

        def loss(params: Params, rows: tuple) -> Any:
            return model.apply(
                params, rows[0], *jax.lax.stop_gradient(rows[1]), method="reconstruction_loss"
            )

        return mean_in_chunks(loss, params, (states, targets), chunks)

    def _pictures(self, patches: jax.Array, rows: int) -> jax.Array:
        images = IMAGE_NETWORKS[self.config.networks].unpack(patches)
        return jnp.clip(images, 0, 1).reshape(rows, -1, *images.shape[1:])

    def _pixels(self, images: jax.Array) -> jax.Array:
        packed = on_rows(IMAGE_NETWORKS[self.config.networks].pack, images)
        return packed * jnp.float32(1 / 255) - 0.5

    def _evidence(self, images: jax.Array) -> Evidence | None:
        """For the decoded frames."""
        config, stride = self.config, self.config.decode_stride
        if not (config.palette and config.guidance_weight):
            return None
        evidence = self.palette(jax.lax.collapse(images[:, stride - 1 :: stride], 0, 2))
        return jax.tree.map(IMAGE_NETWORKS[config.networks].pack, evidence)

    def _embed(self, images: jax.Array) -> tuple[jax.Array, jax.Array]:
        pixels = self._pixels(images)
        if self.config.palette:
            pixels *= on_rows(IMAGE_NETWORKS[self.config.networks].pack, self.palette.gains(images))
        features, responses = on_rows(self.task_encoder, pixels)
        if self.config.task_embedding:
            features = self.task_norm(on_rows(self.task_projection, features))
        return features.swapaxes(0, 1), responses

    def _decoded_states(self, inferred: Inferred) -> tuple[jax.Array, jax.Array | None]:
        def rows(features: jax.Array) -> jax.Array:
            return jax.lax.collapse(features.swapaxes(0, 1), 0, 2)

        stride, background = self.config.decode_stride, inferred.background
        task_state = rows(inferred.task.latent.features[stride - 1 :: stride])
        return task_state, None if background is None else rows(background.latent.features)

    def _decode(self, task_state: jax.Array, background_state: jax.Array | None) -> Decoded:
        config, task = self.config, self.task_decoder(task_state)
        if background_state is None:
            return Decoded(joint=task)
        task, task_mask = jnp.split(task, [3], -2)
        background, background_mask = jnp.split(self.background_decoder(background_state), [3], -2)
        if config.bounded_task_colours:  # or a faint mask with extreme colours dodges the penalty
            task = 0.5 * jnp.tanh(2 * task)
        mask_logits = self.mask_mixer(task_mask, background_mask)
        mask = nn.sigmoid(mask_logits)
        background_only = None
        if config.background_only_weight:
            background_only = self.background_only_decoder(background_state)
        # Broadcasting the mask would make its gradient a sum across channels, which is slow.
        joint = losses.joint_image(task, background, jnp.concatenate([mask] * 3, -2))
        return Decoded(joint, task, mask, background, background_only, mask_logits)

    def _inverse_loss(self, embeddings: jax.Array, actions: jax.Array) -> jax.Array:
        """Predicts the two actions between three embeddings. z+ would know them already."""
        actions = actions.swapaxes(0, 1)
        before, middle, after = embeddings[:-2], embeddings[1:-1], embeddings[2:]
        predicted = self.inverse_head(jnp.concatenate([before, middle, after], -1))
        return jnp.square(predicted - jnp.concatenate([actions[1:-1], actions[2:]], -1)).mean()

    def _reward_errors(self, inferred: Inferred, rewards: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Appendix E.4: a head reads the reward from each branch, and z- learns to hide it."""
        assert inferred.background is not None
        stride = self.config.decode_stride
        strided = rewards[stride - 1 :: stride]
        task = self.task_reward_head(inferred.task.latent.features[:-1])[..., 0]
        behind = reverse_gradient(inferred.background.latent.features[: len(strided)], 1.0)
        background = self.background_reward_head(behind)[..., 0]
        return jnp.square(task - rewards).mean(), jnp.square(background - strided).mean()


class MaskMixer(nn.Module):
    """The 1x1 convolution that turns both decoders' mask channels into one mask's logits."""

    @nn.compact
    def __call__(self, task: jax.Array, background: jax.Array) -> jax.Array:
        channels = task.shape[-2]
        weights = self.param("weights", nn.initializers.constant(1 / channels), (2, channels, 1))
        bias = self.param("bias", nn.initializers.zeros, ())
        logits = (weights[0] * task - weights[1] * background).sum(-2, keepdims=True)
        return logits + bias


def _filter(
    rssm: RSSM,
    embeddings: jax.Array,
    actions: jax.Array,
    keys: jax.Array,
    start: Latent | None = None,
) -> Filtered:
    noise = normal_each(keys, len(embeddings), rssm.stochastic).swapaxes(0, 1)
    start = rssm.initial(len(keys)) if start is None else start
    return rssm.observe(start, embeddings, actions.swapaxes(0, 1), noise)
