"""Every method from end to end, and what each asks of its demonstrations."""

import json

import jax
import numpy as np
import pytest

from semail_jax import UserError, evaluate, load_policy, make_config, train
from semail_jax.data.demos import save_demos
from semail_jax.presets import METHODS, family_of
from semail_jax.training.inputs import load_inputs
from semail_jax.training.players import Player
from semail_jax.training.simulators import make_collector
from tests import toy_env

TASK = "inverted_pendulum"


@pytest.fixture
def footage(tmp_path):
    path = tmp_path / "footage"
    path.mkdir()
    for seed in range(2):
        np.save(path / f"{seed}.npy", np.full((9 + seed, 48, 80, 3), [9, 99, seed], np.uint8))
    return path


@pytest.fixture(scope="module")
def toy_demos(tmp_path_factory):
    collector = make_collector(make_config(toy_env.TASK, preset="smoke"))
    played = collector.collect(Player.RANDOM, None, None, jax.random.key(0), range(3))
    save_demos(path := tmp_path_factory.mktemp("demos"), collector.episodes(played))
    return path


@pytest.fixture
def unoptimised():
    """These runs are nearly all compiling."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_resumes_and_evaluates(method, toy_demos, unoptimised, rows, tmp_path):
    task, settings = toy_env.TASK, {"demos": toy_demos}
    if family_of(method).acts_on_state:
        task, settings = TASK, {"demo_domain": "default"}
    config = make_config(task, method, "smoke", settings | {"steps": 100})
    stopped = train(config, tmp_path, minutes=1e-3)
    resumed = train(config, tmp_path)
    assert (stopped["finished"], resumed["finished"]) == (False, True)
    assert resumed["resumed_from_step"] == stopped["env_steps"]
    assert evaluate(tmp_path)["return_mean"] == resumed["return_mean"]
    assert not any(row["train/skipped"] for row in rows(tmp_path))


@pytest.mark.parametrize("method", ["tpil", "disentangail"])
def test_video_alone_is_enough_and_resumes_exactly(method, footage, unoptimised, rows, tmp_path):
    config = make_config(
        TASK, method, "smoke", {"demos": footage, "prior_demos": footage / "0.npy"}
    )
    train(config, tmp_path / "whole")
    assert not train(config, tmp_path / "parts", minutes=1e-3)["finished"]
    assert train(config, tmp_path / "parts")["resumed_from_step"] == 80
    assert rows(tmp_path / "parts") == rows(tmp_path / "whole")
    with pytest.raises(UserError, match="acts on the simulator's state"):
        load_policy(tmp_path / "whole")


def test_launch_clones_recorded_demonstrations(command, tmp_path):
    common, demos = (f"--task={TASK}", "--preset=smoke"), tmp_path / "my démos"
    recorded = command("experiments.demos", *common, f"--out={demos}", "--episodes=3")
    summary = json.loads(command("experiments.demos", f"--inspect={demos}").stdout)
    assert summary == json.loads(recorded.stdout)
    assert (summary["episodes"], summary["steps"], summary["image_shape"]) == (3, 120, [64, 64, 3])

    flags = (f"--demos={demos}", f"--logdir={tmp_path}/run", "--steps=20", "--method=bc")
    flags += ("--config.train.prefill_episodes=1",)  # fewer than replay has rings
    done = command("experiments.launch", *common, *flags, "--config.train.updates_per_episode=3")
    result = json.loads(done.stdout)
    assert (result["method"], result["updates"], result["mask_iou"]) == ("bc", 3, None)
    assert "100%" in done.stderr and "Warning" not in done.stderr


def test_each_clip_is_an_episode_in_its_own_colours(footage):
    demos = load_inputs(make_config(TASK, "tpil_id_vdb", settings={"demos": footage})).demos
    assert [one.image.shape for one in demos] == [(9, 64, 64, 3), (10, 64, 64, 3)]
    assert demos[1].image[0, 0, 0].tolist() == [9, 99, 1] and not demos[1].action.any()


@pytest.mark.parametrize(
    ("method", "given", "message"),
    [
        ("semail", ["demos"], "needs the expert's actions"),
        ("bc", ["demos"], "needs the expert's actions"),
        ("da_dac", ["demos"], "needs the expert's actions"),
        ("tpil", ["demos"], "needs --prior_demos"),
        ("disentangail", ["demos"], "needs --prior_demos"),
        ("gail", ["demos", "prior_demos"], "does not use --prior_demos"),
        ("gail", ["demos", "demo_videos"], "already recorded"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused(footage, method, given, message):
    with pytest.raises(UserError, match=message):
        load_inputs(make_config(TASK, method, settings=dict.fromkeys(given, footage)))
