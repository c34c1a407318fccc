"""The learner's update, on random pictures."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import core

from semail_jax.agents import make_agent
from semail_jax.agents.base import DEVICES
from semail_jax.benchmark.timing import Figures, matrix_product_gflops, timed
from semail_jax.config import Config, override
from semail_jax.data.episode import IMAGE_SIZE, Episode
from semail_jax.data.replay import Batch, Replay, Windows
from semail_jax.envs.registry import any_task
from semail_jax.envs.tasks import get_task
from semail_jax.networks.layers import image_options
from semail_jax.presets import Family, family_of
from semail_jax.training import devices
from semail_jax.training.inputs import prior_count
from semail_jax.training.learner import Learner
from semail_jax.training.shards import ShardedReplay

# The same code with its tuning switched off.
PLAIN = {"model.convolutions": "library", "model.precision": "float32", "train.updates_per_call": 1}


class Updater:
    """A learner as a run sets it up, with one random episode in each ring of its replay."""

    def __init__(self, config: Config) -> None:
        train, family = config.train, family_of(config.method)
        self._learner = Learner(make_agent(config), config)
        self._numbers = range(train.updates_per_call)
        self.state = self._learner.initial_state()
        self._replay = ShardedReplay(override(config, {"train.replay_episodes": 1})).allocate()

        rows = train.episode_steps // config.env.action_repeat + 1
        state_size = get_task(config.task).observation_size if family.acts_on_state else 0
        random = np.random.default_rng(0)
        for number in range(self._replay.rings):
            episode = Episode(
                random.integers(256, size=(rows, IMAGE_SIZE, IMAGE_SIZE, 3), dtype=np.uint8),
                random.uniform(-1, 1, (rows, any_task(config.task).action_dim)).astype(np.float32),
                observation=random.standard_normal((rows, state_size), np.float32),
            )
            self._replay.add(number, episode)
        self._demos = devices.replicate(Replay.of([episode]))
        self._priors = [self._demos] * prior_count(config)

    def __call__(self) -> dict[str, jax.Array]:
        self.state, metrics = self._learner.update(
            self.state, self._replay.arrays, self._demos, self._numbers, self._priors
        )
        return metrics


def measure_update(config: Config) -> Figures:
    train, timing = config.train, timed(Updater(config))
    seconds = timing.seconds / train.updates_per_call
    figures = {"seconds_per_update": seconds, "compile_seconds": timing.compile_seconds}
    if family_of(config.method) is not Family.WORLD_MODEL:
        return figures
    windows = train.batch * (2 if config.model.expert_data == "half" else 1)
    return figures | {
        "training_frames_per_second": windows * train.window / seconds,
        "gflops": update_flop(config) / seconds / 1e9,
        "matrix_product_gflops": matrix_product_gflops(image_options(config.model).dtype),
    }


def update_flop(config: Config) -> int:
    """The arithmetic in an update's matrix products, with convolutions written as products."""
    agent = make_agent(override(config, {"model.convolutions": "products"}))
    shape = (config.train.batch, config.train.window)
    windows = Windows(
        jnp.zeros((*shape, IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8),
        jnp.zeros((*shape, any_task(config.task).action_dim), np.float32),
    )
    keys = jax.random.split(jax.random.key(0), config.train.batch)
    trace = jax.make_jaxpr(agent.update, axis_env=[(DEVICES, 1)])
    return product_flop(trace(jax.eval_shape(agent.init, keys[0]), Batch(windows, windows, keys)))


def product_flop(program: Any) -> int:
    """XLA's own count takes a loop's body once, however often it runs."""
    total = 0
    for equation in program.eqns:
        if equation.primitive.name == "dot_general":
            (summed_axes, _), _ = equation.params["dimension_numbers"]
            summed = math.prod(equation.invars[0].aval.shape[axis] for axis in summed_axes)
            total += 2 * summed * equation.outvars[0].aval.size
        for inner in equation.params.values():
            if isinstance(inner, core.Jaxpr | core.ClosedJaxpr):
                total += equation.params.get("length", 1) * product_flop(inner)
    return total
