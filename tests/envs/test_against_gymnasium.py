"""The third-person paper's tasks beside Gymnasium's own, and the domains that they are seen in."""

import gymnasium
import jax
import numpy as np
import pytest
from scipy import stats

from semail_jax import UserError, make_env
from semail_jax.envs.domains import get_domain
from semail_jax.envs.env import EnvState
from semail_jax.envs.physics import PhysicsState
from semail_jax.envs.tasks import Readings
from semail_jax.envs.tasks.reacher import GOAL
from semail_jax.experts.policy import load_expert

REFERENCES = {"reacher": "Reacher-v5", "inverted_pendulum": "InvertedPendulum-v5"}


def reset(reference, seed):
    reference.reset(seed=seed)
    if reference.model.nq == 4:
        reference.set_state(np.append(reference.data.qpos[:2], GOAL), reference.data.qvel)
    return snapshot(reference.data)


def snapshot(data):
    return PhysicsState(data.qpos.copy(), data.qvel.copy(), data.qacc_warmstart.copy())


def stacked(items):
    return jax.tree.map(lambda *leaves: np.stack(leaves), *items)


def play(reference, policy, steps):
    """Rows of (state, action, next state, reward)."""
    reset(reference, 0)
    rows = []
    for _ in range(steps):
        before, action = snapshot(reference.data), np.asarray(policy(Readings.of(reference.data)))
        reward = reference.step(action * reference.action_space.high)[1]
        rows.append((before, action, snapshot(reference.data), reward))
    return rows


@pytest.mark.parametrize(("name", "least"), [("reacher", -7), ("inverted_pendulum", 1024)])
def test_steps_resets_and_experts_agree_with_gymnasium(name, least):
    env, expert = make_env(name), load_expert(name)
    reference, random = gymnasium.make(REFERENCES[name]).unwrapped, np.random.default_rng(0)
    policy = jax.jit(lambda readings: expert(env.task.observe(readings)))
    shown = play(reference, policy, env.task.episode_steps)
    assert sum(row[-1] for row in shown) >= least

    flailing = play(reference, lambda _: random.uniform(-1, 1, env.action_dim), 50)
    before, action, expected, expected_reward = stacked(shown[:50] + flailing)
    state, reward = jax.jit(jax.vmap(env.physics.step))(before, action)
    np.testing.assert_allclose(state.qpos, expected.qpos, atol=1e-4, rtol=0)
    np.testing.assert_allclose(state.qvel, expected.qvel, atol=1e-3, rtol=0)
    np.testing.assert_allclose(reward, expected_reward, atol=1e-3, rtol=0)

    ours = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.key(0), 200)).physics
    theirs = stacked([reset(reference, seed) for seed in range(200)])
    for one, other in zip(*(np.hstack(s[:2]).astype("f4").T for s in (ours, theirs)), strict=True):
        assert stats.ks_2samp(one, other).pvalue > 1e-3


def test_a_domain_recolours_and_moves_the_camera_around_what_it_looks_at():
    state = EnvState(PhysicsState(np.array([0.5, 0.0]), np.zeros(2), np.zeros(2)), np.int32(0))
    usual, other = (make_env("inverted_pendulum", domain=d) for d in ("default", "third_person:90"))
    pole = usual.task.model.geom("cpole").id

    def look(env):
        poses = env.domain.move_camera(env.task.model, env.physics.poses(state.physics))
        return env.image(state), env.renderer.segmentation(poses) == pole

    (image, shape), (other_image, other_shape) = (
        jax.jit(lambda e=e: look(e))() for e in (usual, other)
    )
    assert np.argwhere(shape)[:, 1].mean() == pytest.approx(32 + 32 * 0.5 / 2.8 / 0.414, abs=1)
    assert np.argwhere(other_shape)[:, 1].mean() == pytest.approx(31.5, abs=1)  # along the rail
    assert image[shape].mean(0).argmin() == 0 and other_image[other_shape].mean(0).argmin() == 1
    assert not image[0].any() and len(np.unique(other_image[0], axis=0)) == 2


@pytest.mark.parametrize("name", ["", "sideways", "default:", "default:nan", "default:200"])
def test_a_bad_domain_is_refused(name):
    with pytest.raises(UserError, match="domain"):
        get_domain(name)
