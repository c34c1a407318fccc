"""MJX and C MuJoCo, which a run may swap between."""

import jax
import numpy as np
import pytest

from semail_jax import make_config, train
from semail_jax.agents import make_agent
from semail_jax.training.learner import Learner
from semail_jax.training.players import Player
from semail_jax.training.simulators import chosen_simulator, make_collector

VIDEO = np.random.default_rng(0).integers(256, size=(7, 64, 64, 1), dtype=np.uint8)


# Between them they settle, start without contact, move the camera and take several substeps.
@pytest.mark.parametrize("task", ["cheetah_run", "finger_spin"])
def test_both_play_the_same_episodes(task):
    settings = {"env.episode_steps": 8, "train.episode_steps": 8, "train.window": 4}
    config = make_config(task, "bc", "smoke", settings)
    agent = make_agent(config)
    state = Learner(agent, config).initial_state()
    collectors = [make_collector(config, agent, name) for name in ("mjx", "mujoco")]
    for player in (Player.RANDOM, Player.EXPERT, Player.EXPLORING_AGENT):
        mjx, native = (
            collector.collect(player, state, VIDEO, jax.random.key(0), range(3))
            for collector in collectors
        )
        np.testing.assert_array_equal(native.state.frame, mjx.state.frame)
        np.testing.assert_allclose(native.state.physics.qpos, mjx.state.physics.qpos, atol=2e-3)
        np.testing.assert_allclose(native.action, mjx.action, atol=0.02)
        np.testing.assert_allclose(native.reward, mjx.reward, atol=2e-3)
        assert np.abs(native.image.astype(int) - mjx.image).mean() < 0.05


@pytest.mark.xdist_group("run")
def test_a_run_trains_in_mjx(run, smoke, rows, tmp_path):
    train(smoke.config(**{"train.simulator": "mjx", "steps": 160}), tmp_path)
    ours, native = (
        [row["train/return"] for row in rows(logdir)[:2]] for logdir in (tmp_path, run.logdir)
    )
    assert ours == pytest.approx(native, rel=0.01)


@pytest.mark.parametrize(
    ("backend", "envs", "chosen"),
    [("cpu", 65536, "mujoco"), ("gpu", 16, "mujoco"), ("gpu", 65536, "mjx")],
)
def test_mjx_is_chosen_only_for_many_environments_on_an_accelerator(
    backend, envs, chosen, monkeypatch
):
    config = make_config("cheetah_run", settings={"train.envs": envs})
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    assert chosen_simulator(config) == chosen
