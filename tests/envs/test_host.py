import sys

import gymnasium as gym
import jax
import numpy as np
import pytest

from semail_jax import UserError, make_config
from semail_jax.data.episode import Episode
from semail_jax.data.images import as_frames
from semail_jax.data.margins import Margins
from semail_jax.envs.host.vector import HostEnvs
from semail_jax.envs.registry import host_task
from semail_jax.training.host_collector import HostCollector
from semail_jax.training.inputs import load_inputs
from semail_jax.training.players import Player
from tests.toy_env import TASK


def play(numbers, steps, **settings):
    collector = HostCollector(make_config(TASK, preset="smoke", settings=settings))
    played = collector.collect(Player.RANDOM, None, None, jax.random.key(0), numbers, steps)
    return played, collector.episodes(played)


def test_episodes_end_by_termination_or_by_time_and_are_paid_only_until_then():
    played, episodes = play(range(15), 18)
    assert played.image.shape == (15, 19, 64, 64, 3)
    assert {episode.terminal for episode in episodes} == {True, False}
    assert all(len(one.image) == 19 or one.terminal for one in episodes)
    assert len({len(episode.image) for episode in episodes}) > 2
    assert played.reward.sum(1) == pytest.approx([one.reward.sum() for one in episodes], abs=1e-4)
    for episode in episodes:  # the rewards are the actions, stretched over [-2, 4]
        assert episode.reward[1:] == pytest.approx(1 + 3 * episode.action[1:, 0], abs=1e-5)


def test_an_episode_depends_on_its_number_alone():
    (*_, among), (alone,) = play(range(4), 10)[1], play([3], 10, **{"train.envs": 4})[1]
    np.testing.assert_array_equal(among.image, alone.image)
    np.testing.assert_array_equal(among.action, alone.action)


def test_a_held_action_stops_at_a_termination():
    envs = HostEnvs(host_task(TASK), 1, steps=100, action_repeat=50)
    envs.reset([0])
    _, reward, state = envs.step(np.ones((1, 1), np.float32))
    assert 12 < reward[0] <= 28 and state.terminated[0] and not state.truncated[0]


@pytest.mark.parametrize(("terminal", "after"), [(False, []), (True, [0, 0, 0])])
def test_margins_repeat_the_first_frame_and_follow_a_termination_with_black(terminal, after):
    episode = Episode(np.array([7, 8]).reshape(2, 1, 1, 1), np.array([[0], [1]]), None, terminal)
    extended = Margins(2, 3).around(episode)
    assert extended.image.ravel().tolist() == [7, 7, 7, 8, *after]
    assert extended.action.ravel().tolist() == [0, 0, 0, 1, *after]


@pytest.mark.parametrize(
    ("task", "method", "settings", "message"),
    [
        ("gym:Nothing-v0", "semail", {}, "cannot run Nothing-v0"),
        ("gym:no_module:Thing-v0", "semail", {}, "no_module"),
        ("gym:CartPole-v1", "semail", {}, "continuous actions, not Discrete"),
        ("gym:tests.toy_env:Endless-v0", "semail", {}, "bounded actions"),
        (TASK, "disentangail", {}, "gives only pixels"),
        ("car_racing", "tpil_id", {}, "gives only pixels"),
        (TASK, "semail", {"videos": "clips"}, "--videos cannot apply"),
        (TASK, "semail", {"domain": "recolored"}, "--domain cannot apply"),
        (TASK, "semail", {}, "no expert to record. Give --demos"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(task, method, settings, message):
    with pytest.raises(UserError, match=message):
        load_inputs(make_config(task, method, settings=settings))


def test_a_missing_extra_gets_its_install_command(monkeypatch):
    for name in [name for name in sys.modules if "box2d" in name or "car_racing" in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    with pytest.raises(UserError, match="pip install"):
        host_task.__wrapped__("car_racing")


def test_car_racing_is_gymnasiums_after_the_zoom_and_above_the_panel():
    envs, reference = HostEnvs(host_task("car_racing"), 1, 1000, 2), gym.make("CarRacing-v3")
    envs.reset([5])
    reference.reset(seed=5)
    for _ in range(50):
        reference.step(np.zeros(3, np.float32))
    for _ in range(10):
        images, rewards, _ = envs.step(np.float32([[0.25, 1, -1]]))
        held = [reference.step(np.float32([0.25, 1, 0])) for _ in range(2)]
        assert rewards[0] == pytest.approx(held[0][1] + held[1][1])
    np.testing.assert_array_equal(images, as_frames("reference", held[1][0][None, :80]))


def test_the_scripted_driver_scores_at_least_880():
    task, total = host_task("car_racing"), 0.0
    for seed in range(100, 110):
        env, over = task.make(task.episode_steps), False
        env.reset(seed=seed)
        while not over:
            control = task.control(task.expert_action(env))
            for _ in range(task.action_repeat):
                _, reward, terminated, over, _ = env.step(control)
                assert not terminated
                total += reward
                if over:
                    break
    assert total / 10 >= 880
