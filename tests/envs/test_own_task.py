"""Tasks that users define outside the package."""

import sys

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest

from examples.swing_up import SwingUp
from semail_jax import Readings, Task, UserError, make_config, make_env, train, train_expert
from semail_jax.envs.tasks import get_task
from semail_jax.training.players import Player
from semail_jax.training.simulators import make_collector

MODEL = """
<mujoco>
  <asset><mesh name="wedge" vertex="0 0 0 1 0 0 0 1 0 0 0 1"/></asset>
  <worldbody>
    <camera pos="0 -2 0"/>
    <body pos="0 0 1"><freejoint/><geom size="0.1" contype="0"/>
      <body><joint type="ball"/><geom name="limb" size="0.1" contype="0"/>
        <body><joint name="knee" range="10 20"/><geom size="0.1" contype="0"/></body>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="knee" ctrlrange="1 5"/></actuator>
</mujoco>
"""


class Unstable(SwingUp):
    """About one start in four is beyond any simulator."""

    expert = None

    def random_velocity(self, key):
        return jnp.where(jax.random.uniform(key, (1,)) < 0.25, jnp.inf, 0)


@pytest.fixture
def define(tmp_path, monkeypatch):
    def named(text, **members):
        (tmp_path / "model.xml").write_text(text)
        members = {"xml": tmp_path / "model.xml", "reward": lambda *_: 0.0} | members
        monkeypatch.setattr(sys, "own_task", type("Own", (Task,), members), raising=False)
        get_task.cache_clear()
        return "sys:own_task"

    return named


def test_the_example_trains_an_expert_and_then_semail(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = make_config(SwingUp, preset="smoke", settings={"videos": "none", "steps": 80})
    with pytest.raises(UserError, match=r"semail expert --task=examples\.swing_up:SwingUp"):
        train(config, "run")
    assert train_expert(SwingUp, "swing_up.npz", steps=30_000)["return_mean"] > 280
    assert train(config, "run")["finished"]


def test_free_and_ball_joints_keep_their_rest_pose_and_actions_span_the_range(define):
    task = get_task(define(MODEL))
    pose = task.random_pose(jax.random.key(0))
    np.testing.assert_array_equal(pose[:-1], task.model.qpos0[:-1])
    assert np.radians(10) < pose[-1] < np.radians(20)
    readings = Readings.of(mujoco.MjData(task.model))
    assert task.observe(readings).size == task.observation_size == (12 - 2) + 10
    assert task.control(np.array([[-1], [0], [1], [7]])).ravel().tolist() == [1, 3, 5, 5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name="limb" size="0.1"', 'name="limb" type="mesh" mesh="wedge"', "'limb' is a mesh"),
        ('<camera pos="0 -2 0"/>', "", "one camera"),
        ("<camera", '<camera projection="orthographic"', "perspective"),
        ("<motor", '<general dyntype="filter"', "actuators with a state"),
        ("<freejoint/>", "<freejoint>", "Cannot load"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_before_a_run_begins(define, old, new, message):
    with pytest.raises(UserError, match=message):
        make_env(define(MODEL.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent:Task", "Cannot import"),
        ("examples.swing_up:Absent", "Cannot import"),
        ("pathlib:Path", "not a subclass"),
        ("semail_jax:Task", "must define xml and reward"),
    ],
)
def test_a_name_that_is_no_task_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        make_config(name)


@pytest.mark.parametrize("simulator", ["mjx", "mujoco"])
def test_a_diverged_episode_is_played_anew(simulator, monkeypatch, caplog, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "unstable", Unstable, raising=False)
    collector = make_collector(make_config("sys:unstable", preset="smoke"), simulator=simulator)
    played = collector.collect(Player.RANDOM, None, None, jax.random.key(0), range(8))
    assert "diverged" in caplog.text and not any(tmp_path.iterdir())
    assert all(np.isfinite(field).all() for field in jax.tree.leaves(played))
    monkeypatch.setattr("semail_jax.training.collector.ATTEMPTS", 1)
    with pytest.raises(UserError, match="diverged in 1 attempts"):
        collector.collect(Player.RANDOM, None, None, jax.random.key(0), range(8))
