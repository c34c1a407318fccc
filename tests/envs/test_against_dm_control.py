"""Each task beside dm_control's own, on the expert's gait and under random actions."""

import contextlib
import functools
from types import SimpleNamespace

import jax
import mujoco
import numpy as np
import pytest
from dm_control import suite
from scipy import stats

from semail_jax import make_env
from semail_jax.envs.dm_control import DmControlEnv
from semail_jax.envs.env import EnvState
from semail_jax.envs.physics import Physics, PhysicsState
from semail_jax.envs.tasks import Readings
from semail_jax.experts.policy import load_expert

pytestmark = pytest.mark.filterwarnings("ignore:.*settotalmass")

BATCH = 16  # of every call, so that one compiled step serves all tests
RESETS = 256
PAPER_EXPERTS = {
    "walker_walk": 964.5,
    "walker_run": 539.5,
    "cheetah_run": 629.5,
    "finger_spin": 332.0,
    "hopper_hop": 263.2,
}


def snapshot(data):
    return PhysicsState(data.qpos.copy(), data.qvel.copy(), data.qacc_warmstart.copy())


def stacked(items):
    return jax.tree.map(lambda *leaves: np.stack(leaves), *items)


def in_batches(function, *arguments):
    results = [
        function(*jax.tree.map(lambda field, first=first: field[first : first + BATCH], arguments))
        for first in range(0, len(arguments[-1]), BATCH)
    ]
    return jax.tree.map(lambda *parts: np.concatenate(parts), *results)


def play(reference, policy, steps=1000, start=None):
    """Rows of (state, action, next state, reward), with each action held for two steps."""
    reference.reset()
    data, rows = reference.physics.data, []
    if start is not None:
        with reference.physics.reset_context():
            data.qpos, data.qvel = start.qpos, start.qvel
    for step in range(steps):
        if step % 2 == 0:
            action = np.asarray(policy(Readings.of(data)))
        before = snapshot(data)
        reward = reference.step(action).reward
        rows.append((before, action, snapshot(data), reward))
    return rows


@pytest.fixture(scope="module", params=PAPER_EXPERTS)
def pair(request):
    env, expert = make_env(request.param), load_expert(request.param)
    reference = suite.load(*request.param.split("_"), task_kwargs={"random": 0})
    policy = jax.jit(lambda readings: expert(env.task.observe(readings)))
    random = np.random.default_rng(0)
    gait = play(reference, policy, 400)
    flailing = play(reference, lambda _: random.uniform(-1, 1, env.action_dim), 400)
    return SimpleNamespace(
        name=request.param,
        env=env,
        reference=reference,
        policy=policy,
        rows=gait[::10] + flailing[:360:15],
        starts=jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.key(0), RESETS)).physics,
        step=functools.partial(in_batches, jax.jit(jax.vmap(env.physics.step))),
    )


def test_one_step_reaches_the_same_pose_and_reward(pair):
    before, action, expected, expected_reward = stacked(pair.rows)
    state, reward = pair.step(before, action)
    assert expected_reward.max() > 0.5
    np.testing.assert_allclose(state.qpos, expected.qpos, atol=1e-4, rtol=0)
    np.testing.assert_allclose(reward, expected_reward, atol=1e-4, rtol=0)
    # float32 cannot hold velocities to 1e-4 through a contact far from the origin.
    np.testing.assert_allclose(state.qvel, expected.qvel, atol=5e-3, rtol=0)


def test_one_step_reaches_the_same_velocities_in_float64(pair):
    before, action, expected, _ = stacked(pair.rows)
    with jax.enable_x64(True):
        state, _ = jax.jit(jax.vmap(Physics(pair.env.task).step))(before, action.astype(float))
    np.testing.assert_allclose(np.hstack(state[:2]), np.hstack(expected[:2]), atol=1e-4, rtol=0)


def test_resets_have_the_same_distribution(pair):
    theirs = []
    for _ in range(RESETS):
        pair.reference.reset()
        theirs.append(snapshot(pair.reference.physics.data))
    ours, theirs = (np.hstack(states[:2]).round(4) for states in (pair.starts, stacked(theirs)))
    for coordinate in range(ours.shape[1]):
        assert stats.ks_2samp(ours[:, coordinate], theirs[:, coordinate]).pvalue > 1e-3


def test_the_expert_is_good_and_scores_the_same_in_dm_control(pair):
    episodes = 64 if pair.name == "hopper_hop" else BATCH  # one fall moves its mean by 6%
    state = jax.tree.map(lambda field: field[:episodes], pair.starts)
    starts = [PhysicsState(*fields) for fields in zip(*jax.device_get(state), strict=True)]
    theirs = np.mean(
        [sum(row[-1] for row in play(pair.reference, pair.policy, start=start)) for start in starts]
    )
    act = jax.jit(jax.vmap(lambda state: pair.policy(pair.env.physics.readings(state))))
    ours = 0.0
    for _ in range(500):
        action = np.asarray(act(state))
        for _ in range(2):
            state, reward = pair.step(state, action)
            ours += float(reward.mean())

    assert ours >= 0.95 * PAPER_EXPERTS[pair.name]
    assert theirs == pytest.approx(ours, rel=0.05)


def test_silhouettes_match_mujocos_renderer(pair, opengl):
    physics = pair.reference.physics
    physics.model.vis.quality.offsamples = 0  # multisampling would blend the ids
    states = [row[0] for row in pair.rows[::3]]
    theirs = []
    for state in states:
        physics.data.qpos = state.qpos
        physics.forward()
        geom, kind = np.moveaxis(physics.render(64, 64, camera_id=0, segmentation=True), -1, 0)
        theirs.append((kind == mujoco.mjtObj.mjOBJ_GEOM) & (geom > 0))
    ours, _ = jax.jit(jax.vmap(pair.env.silhouette))(
        EnvState(stacked(states), np.zeros(len(states)))
    )

    assert (ours & np.array(theirs)).sum() / (ours | np.array(theirs)).sum() >= 0.97


def test_dm_control_shows_the_video_where_we_do(opengl):
    env, video = make_env("finger_spin"), np.full((1, 64, 64, 3), [0, 255, 0], np.uint8)
    with contextlib.closing(DmControlEnv("finger_spin", env)) as simulator:
        simulator.reset(0)
        simulator.step(np.ones(2))
        theirs = simulator.image(video[0])
        ours = jax.jit(env.image)(EnvState(simulator.state, 0), jax.device_put(video))
    assert 0.8 < (theirs == video[0]).all(-1).mean() < 0.97
    assert np.abs(np.array(ours, int) - theirs).mean() < 5
