"""Updates on the two CPU devices that conftest.py sets up."""

import jax
import numpy as np
import pytest

from semail_jax import make_config
from semail_jax.agents import make_agent
from semail_jax.data.episode import Episode
from semail_jax.data.replay import Replay
from semail_jax.presets import PRESETS
from semail_jax.training.learner import Learner

# The paper's networks and losses at the smoke preset's sizes, with its optional critic.
SMALL_PAPER = {"model.task_embedding": 0, "model.free_nats": 0.5, "behaviour.critic": "imagined"}


def noise_replay(seed):
    random = np.random.default_rng(seed)
    images = random.integers(256, size=(3, 12, 64, 64, 3), dtype=np.uint8)
    actions = random.uniform(-1, 1, (3, 12, 2)).astype(np.float32)
    return Replay.of([Episode(*fields) for fields in zip(images, actions, strict=True)])


@pytest.mark.parametrize(("preset", "changes"), [("fast", {}), ("paper", SMALL_PAPER)])
def test_two_devices_make_the_same_update_as_one(preset, changes, monkeypatch):
    settings = PRESETS["smoke"] | changes | {"train.batch": 4, "behaviour.steps": 2}
    config = make_config("cheetah_run", preset=preset, settings=settings)
    agent = make_agent(config, 2)
    start = jax.device_get(jax.jit(agent.init)(jax.random.key(0)))

    def update():
        state, metrics = Learner(agent, config).update(
            start, noise_replay(0), noise_replay(1), range(1)
        )
        return jax.device_get((state.optimisers, metrics))  # Adam's state holds the gradients

    assert jax.local_device_count() == 2
    on_two = update()
    monkeypatch.setattr(jax, "local_device_count", lambda: 1)
    for two, one in zip(*map(jax.tree.leaves, (on_two, update())), strict=True):
        np.testing.assert_allclose(two, one, atol=1e-3 * np.abs(one).max())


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

    replay, demos = (Replay.of([episode(expert)[0] for _ in range(4)]) for expert in (False, True))
    (unseen, sides), keys = episode(expert=False), jax.random.split(jax.random.key(1), 100)

    def agreement(state):
        memory = agent.initial_memory(100)
        _, actions = jax.jit(agent.act)(state, memory, unseen.image, unseen.action, keys, False)
        return float(np.mean(actions[:, 0] * sides))

    state = jax.jit(agent.init)(jax.random.key(0))
    assert agreement(state) < 0.3
    state, _ = Learner(agent, config).update(state, replay, demos, range(1000))
    assert agreement(state) > 0.6
