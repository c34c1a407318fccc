"""A discriminator behind a stochastic code."""

import flax.linen as nn
import jax

from semail_jax.networks.mlp import MLP
from semail_jax.networks.rssm import Gaussian


class Bottlenecked(nn.Module):
    code_size: int
    width: int
    layers: int

    def setup(self) -> None:
        self.encoder = MLP(2 * self.code_size, self.width, self.layers)
        self.head = nn.Dense(1)  # linear, so the mean code gives the mean logit

    def __call__(self, judged: jax.Array) -> jax.Array:
        return self.sampled(judged, 0.0)[0]

    def sampled(self, judged: jax.Array, noise: jax.Array | float) -> tuple[jax.Array, Gaussian]:
        code = Gaussian.of(self.encoder(judged))
        return self.head(code.mean + code.std * noise), code
