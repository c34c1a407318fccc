"""Updates on the two CPU devices that conftest.py sets up."""

import functools
import types

import jax
import numpy as np
import optax
import pytest
from jax.flatten_util import ravel_pytree

from semail_jax import make_config
from semail_jax.agents import make_agent
from semail_jax.benchmark.update import PLAIN
from semail_jax.data.episode import Episode
from semail_jax.data.replay import Replay
from semail_jax.presets.semail import PRESETS
from semail_jax.training.learner import Learner

# The paper's networks and losses at the smoke preset's sizes, with its optional critic.
SMALL_PAPER = {"model.task_embedding": 0, "model.free_nats": 0.5, "behaviour.critic": "imagined"}
SMALL = {"fast": {}, "paper": SMALL_PAPER}


def noise_episodes(seed):
    random = np.random.default_rng(seed)
    images = random.integers(256, size=(4, 12, 64, 64, 3), dtype=np.uint8)
    actions = random.uniform(-1, 1, (4, 12, 2)).astype(np.float32)
    return [Episode(*fields) for fields in zip(images, actions, strict=True)]


def in_two_rings(episodes, devices=2):
    return jax.tree.map(
        lambda field: np.reshape(field, (devices, 2 // devices, -1, *field.shape[1:])),
        Replay.of(episodes),
    )


def small(preset, **more):
    settings = PRESETS["smoke"] | {"train.batch": 4, "behaviour.steps": 2} | more
    return make_config("cheetah_run", preset=preset, settings=settings | SMALL[preset])


@functools.cache
def first_update(config, devices):
    """Adam's state holds the gradients."""
    learner = Learner(make_agent(config, 2), config)
    replay, demos = in_two_rings(noise_episodes(0), devices), Replay.of(noise_episodes(1))
    state, metrics = learner.update(initial_state(config.preset), replay, demos, range(1))
    return jax.device_get((state.optimisers, metrics))


@functools.cache
def initial_state(preset):
    return jax.device_get(Learner(make_agent(small(preset), 2), small(preset)).initial_state())


@pytest.mark.parametrize("preset", SMALL)
def test_two_devices_make_the_same_update_as_one(preset):
    results = (first_update(small(preset), devices) for devices in (2, 1))
    for two, one in zip(*map(jax.tree.leaves, results), strict=True):
        np.testing.assert_allclose(two, one, atol=1e-3 * np.abs(one).max())


@pytest.mark.parametrize(
    ("preset", "changes", "least", "most"),
    [("paper", PLAIN, 0, 1e-4), ("fast", {"model.precision": "bfloat16"}, 1e-4, 0.1)],
)
def test_tuned_and_plain_give_the_same_gradient(preset, changes, least, most, monkeypatch):
    monkeypatch.setattr("semail_jax.agents.world_model.model.DECODED_AT_ONCE", 16)
    uncached = first_update.__wrapped__  # a cached update would not have decoded in chunks
    default, other = (
        ravel_pytree(optax.tree.get(uncached(config, 1)[0]["model"], "mu"))[0]
        for config in (small(preset), small(preset, **changes))
    )
    assert least < np.linalg.norm(other - default) / np.linalg.norm(default) < most


def test_a_new_state_has_the_types_that_a_trained_one_has():
    agent = types.SimpleNamespace(init=lambda key: jax.numpy.full(2, 0.3))
    assert agent.init(None).weak_type
    assert not Learner(agent, small("fast")).initial_state().weak_type


def test_the_agent_learns_a_probe_environment_from_the_discriminator_alone():
    """A cue shows on the left or the right of a noisy picture, and the expert pushes that way."""
    settings = {
        "behaviour.cloning_weight": 0,
        "behaviour.learning_rate": 1e-3,
        "behaviour.width": 32,
        "model.learning_rate": 3e-3,
        "behaviour.judge_actions": True,
        "behaviour.discount": 0.5,
        "behaviour.penalty_weight": 0.1,
        "behaviour.return_lambda": 0.9,
        "behaviour.actor_average_rate": 0.05,
        "train.batch": 8,
    }
    config = make_config("cheetah_run", preset="smoke", settings=settings)
    agent, random = make_agent(config, 1), np.random.default_rng(0)

    def episode(expert):
        sides = random.choice([-1.0, 1.0], 100)
        image = random.integers(60, size=(100, 64, 64, 3), dtype=np.uint8)
        image[sides < 0, 16:48, :24] = image[sides > 0, 16:48, 40:] = 255
        taken = 0.8 * sides if expert else random.uniform(-1, 1, 100)
        return Episode(image, np.append(0, taken[:-1]).astype(np.float32)[:, None]), sides

    played, shown = ([episode(expert)[0] for _ in range(4)] for expert in (False, True))
    replay, demos = in_two_rings(played), Replay.of(shown)
    (unseen, sides), keys = episode(expert=False), jax.random.split(jax.random.key(1), 100)

    def agreement(state):
        memory = agent.initial_memory(100)
        _, actions = jax.jit(agent.act)(state, memory, unseen.image, unseen.action, keys, False)
        return float(np.mean(actions[:, 0] * sides))

    state = jax.jit(agent.init)(jax.random.key(0))
    assert agreement(state) < 0.3
    state, _ = Learner(agent, config).update(state, replay, demos, range(250))
    assert agreement(state) > 0.4  # half the expert's; the contest then swings it up to 0.7
