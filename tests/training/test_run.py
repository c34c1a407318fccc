"""Whole runs on the smoke preset: in this process on two devices, and as commands on one."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from PIL import Image

from semail_jax import UserError, load_demos, make_config, train
from semail_jax.training.evaluation import mask_iou
from semail_jax.training.inputs import load_inputs
from semail_jax.training.run_folder import RunFolder

TASK = "finger_spin"
RESULT_KEYS = """task method preset seed finished resumed_from_step env_steps updates wall_seconds
mask_iou return_mean return_std expert_return random_return normalized_return""".split()  # noqa: SIM905


def smoke(videos, **settings):
    return make_config(TASK, preset="smoke", settings={"videos": videos} | settings)


def rows(logdir):
    lines = map(json.loads, (logdir / "metrics.jsonl").read_text().splitlines())
    return [{name: row[name] for name in row if not name.startswith("time/")} for row in lines]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """The runs here share their compiled programs."""
    path = str(tmp_path_factory.mktemp("compiled"))
    jax.config.update("jax_compilation_cache_dir", path)
    return path


@pytest.fixture(scope="module")
def command(cache):
    def run(*words):
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache, "MUJOCO_GL": ""}
        words = [sys.executable, "-m", *map(str, words)]
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=False, timeout=300)

    return run


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Frame n has brightness 10 n."""
    path = tmp_path_factory.mktemp("videos") / "ramp.npy"
    np.save(path, np.arange(0, 250, 10, np.uint8).repeat(64 * 64).reshape(-1, 64, 64))
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory, videos, cache):
    logdir = tmp_path_factory.mktemp("run")
    return logdir, train(smoke(videos), logdir)


def test_a_run_leaves_its_result_metrics_and_pictures(run):
    logdir, result = run
    assert list(result) == RESULT_KEYS
    assert json.loads((logdir / "result.json").read_text()) == result
    assert (result["finished"], result["env_steps"], result["updates"]) == (True, 240, 12)
    assert result["expert_return"] > result["random_return"]
    assert [row["env_steps"] for row in rows(logdir)] == [80, 160, 240]
    assert Image.open(logdir / "media" / "separation.png").height == 5 * 128
    assert Image.open(logdir / "media" / "rollout.gif").n_frames == 21
    assert next(logdir.glob("events.out.tfevents.*")).stat().st_size > 1000


def test_the_video_advances_one_frame_an_observation_from_a_random_start(run):
    episodes = load_demos(run[0] / "replay").values()
    corners = np.array([episode.image[:, -1, 0, 0] for episode in episodes], int)
    assert corners.shape == (12, 11)
    assert (np.diff(corners) % 250 == 10).all()
    assert len(set(corners[:, 0])) > 2
    assert all(not episode.action[0].any() and episode.action[1].all() for episode in episodes)


def test_a_stopped_and_resumed_run_equals_an_uninterrupted_one(run, videos, tmp_path):
    stopped = train(smoke(videos, steps=160), tmp_path, minutes=1e-3)
    assert (stopped["finished"], stopped["env_steps"]) == (False, 80)
    with (tmp_path / "metrics.jsonl").open("a") as file:  # as if killed before the next checkpoint
        file.write('{"env_steps": 160}\n{"env_st')

    resumed = train(smoke(videos, **{"train.updates_per_call": 2}), tmp_path)
    assert resumed["resumed_from_step"] == 80
    assert rows(tmp_path) == rows(run[0])


def test_evaluate_needs_only_the_run_folder_and_takes_any_device_count(run, command, tmp_path):
    moved = shutil.copytree(run[0], tmp_path / "moved", ignore=shutil.ignore_patterns("replay"))
    config = json.loads((moved / "config.json").read_text())
    config["settings"]["videos"] = "gone"
    (moved / "config.json").write_text(json.dumps(config))

    done = command("experiments", "evaluate", f"--logdir={moved}")
    assert done.stderr == ""
    unlike = {"wall_seconds": None, "resumed_from_step": None}
    assert json.loads(done.stdout) | unlike == pytest.approx(run[1] | unlike, abs=0.02)


def test_two_hosts_make_the_same_run_as_two_devices_on_one(run, command, videos, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        coordinator = f"--coordinator=127.0.0.1:{free.getsockname()[1]}"
    flags = (f"--task={TASK}", "--preset=smoke", f"--videos={videos}", f"--logdir={tmp_path}")

    def host(number):
        return command("experiments.launch", *flags, coordinator, "--hosts=2", f"--host={number}")

    with ThreadPoolExecutor() as pool:
        for done in pool.map(host, (0, 1)):
            assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.glob("replay/*.npz"))) == 12
    for ours, theirs in zip(rows(tmp_path), rows(run[0]), strict=True):
        assert ours == pytest.approx(theirs, rel=0.01, abs=0.02)


def test_launch_learns_from_recorded_demonstrations(command, tmp_path):
    common, demos = (f"--task={TASK}", "--preset=smoke"), tmp_path / "my démos"
    recorded = command(
        "experiments.demos", *common, f"--out={demos}", "--episodes=3", "--videos=none"
    )
    summary = json.loads(command("experiments.demos", f"--inspect={demos}").stdout)
    assert summary == json.loads(recorded.stdout)
    assert (summary["episodes"], summary["steps"], summary["image_shape"]) == (3, 60, [64, 64, 3])

    flags = (f"--demos={demos}", f"--logdir={tmp_path}/run", "--steps=20", "--method=vmail")
    flags += ("--config.train.prefill_episodes=1",)  # fewer than replay has rings
    done = command("experiments.launch", *common, *flags, "--config.train.updates_per_episode=3")
    result = json.loads(done.stdout)
    assert (result["method"], result["updates"], result["mask_iou"]) == ("vmail", 3, None)
    assert "100%" in done.stderr and "Warning" not in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["launch"], "--task is required"),
        (["launch", "--task=cheeta"], "cheetah_run, walker_walk"),
        (["launch", f"--task={TASK}", "--method=x"], "semail, semail_no_act"),
        (["launch", f"--task={TASK}", "--config.train.bacth=3"], "train.batch"),
        (["launch", f"--task={TASK}", "--videos={tmp}"], "No videos in"),
        (["launch", f"--task={TASK}", "--hosts=2"], "need --coordinator"),
        (["benchmark", "--only=updates"], "update, plain, env"),
        (["evaluate", "--logdir={tmp}"], "not a run folder"),
    ],
)
def test_a_mistake_gets_one_line(command, tmp_path, words, message):
    done = command(f"experiments.{words[0]}", *(word.format(tmp=tmp_path) for word in words[1:]))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_a_folder_with_anything_else_in_it_is_left_alone(run, videos, tmp_path):
    before = (run[0] / "config.json").read_text()
    with pytest.raises(UserError, match="seed was 0, now 1"):
        train(smoke(videos, seed=1), run[0])
    with pytest.raises(UserError, match="videos has other contents"):
        train(smoke("none"), run[0])
    assert (run[0] / "config.json").read_text() == before

    for name in ("thesis.tex", "config.json"):
        (tmp_path / name).write_text("{}")
        with pytest.raises(UserError, match="not a run folder"):
            train(smoke(videos), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.json", "thesis.tex"]


def test_two_processes_cannot_share_a_folder(videos, tmp_path):
    config = smoke(videos)
    held = RunFolder(tmp_path).claim(config, load_inputs(config).digests())
    with held, pytest.raises(UserError, match="Another process"):
        train(config, tmp_path)


def test_a_batch_that_the_devices_cannot_share_is_refused(videos, tmp_path):
    with pytest.raises(UserError, match=r"train\.batch is 3, which 2 devices"):
        train(smoke(videos, **{"train.batch": 3}), tmp_path)


def test_the_expert_gets_its_own_videos_when_asked(videos):
    inputs = load_inputs(smoke("none", demo_videos=videos))
    assert inputs.background is None
    assert inputs.demo_background.shape == (25, 64, 64, 1)


def test_mask_iou_leaves_out_the_floor():
    mask = np.array([0.9, 0.9, 0.1, 0.9, 0.9, 0.1])
    body, floor = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 0, 1, 0]], bool)
    assert mask_iou(mask, body, floor) == 2 / 4
