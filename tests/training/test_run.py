"""Whole runs on the smoke preset: in this process on two devices, and as commands on one."""

import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from semail_jax import UserError, load_demos, load_policy, train
from semail_jax.agents.world_model.inspection import Inspector
from semail_jax.training.evaluation import mask_iou
from semail_jax.training.inputs import load_inputs
from semail_jax.training.portraits import draw_pictures
from semail_jax.training.probes import probe
from semail_jax.training.run_folder import RunFolder

pytestmark = pytest.mark.xdist_group("run")

RESULT_KEYS = """task method preset seed finished resumed_from_step env_steps updates wall_seconds
mask_iou return_mean return_std expert_return random_return normalized_return""".split()  # noqa: SIM905


def test_a_run_leaves_its_result_metrics_and_pictures(run, rows):
    logdir, result = run.logdir, run.result
    assert list(result) == RESULT_KEYS
    assert json.loads((logdir / "result.json").read_text()) == result
    assert (result["finished"], result["env_steps"], result["updates"]) == (True, 640, 32)
    assert result["expert_return"] > result["random_return"]
    assert [row["env_steps"] for row in rows(logdir)] == list(range(80, 641, 80))
    assert sorted(path.name for path in logdir.glob("checkpoints/*")) == ["560", "640"]
    assert Image.open(logdir / "media" / "separation.png").height == 5 * 128
    assert Image.open(logdir / "media" / "rollout.gif").n_frames == 41
    assert next(logdir.glob("events.out.tfevents.*")).stat().st_size > 1000


def test_a_run_compiles_its_update_once_and_then_frees_it(run):
    assert run.compiled.count("jit(_fun)") == 1  # the name that `pmap` gives
    assert "jit__fun" not in run.programs


def test_the_video_advances_one_frame_an_observation_from_a_random_start(run):
    episodes = load_demos(run.logdir / "replay").values()
    corners = np.array([episode.image[:, -1, 0, 0] for episode in episodes], int)
    assert corners.shape == (32, 21)
    assert (np.diff(corners) % 250 == 10).all()
    assert len(set(corners[:, 0])) > 2
    assert all(not episode.action[0].any() and episode.action[1].all() for episode in episodes)


def test_evaluate_needs_only_the_run_folder_and_takes_any_device_count(run, command, tmp_path):
    moved = shutil.copytree(run.logdir, tmp_path / "moved", ignore=shutil.ignore_patterns("replay"))
    config = json.loads((moved / "config.json").read_text())
    config["settings"]["videos"] = "gone"
    (moved / "config.json").write_text(json.dumps(config))

    done = command("experiments", "evaluate", f"--logdir={moved}")
    assert done.stderr == ""
    unlike = {"wall_seconds": None, "resumed_from_step": None}
    assert json.loads(done.stdout) | unlike == pytest.approx(run.result | unlike, abs=0.02)


def test_two_hosts_carry_on_the_run_of_two_devices_on_one(run, smoke, rows, command, tmp_path):
    logdir = shutil.copytree(run.logdir, tmp_path / "run")
    shutil.rmtree(logdir / "checkpoints" / "640")
    with socket.create_server(("127.0.0.1", 0)) as free:
        coordinator = f"--coordinator=127.0.0.1:{free.getsockname()[1]}"
    flags = (*smoke.flags, f"--logdir={logdir}", coordinator, "--hosts=2")

    with ThreadPoolExecutor() as pool:
        for done in pool.map(
            lambda n: command("experiments.launch", *flags, f"--host={n}"), (0, 1)
        ):
            assert done.returncode == 0, done.stderr
            assert json.loads(done.stdout.splitlines()[-1])["resumed_from_step"] == 560
    assert rows(logdir)[-1] == pytest.approx(rows(run.logdir)[-1], rel=0.01, abs=0.02)


def test_a_loaded_policy_remembers_its_episode_and_takes_any_image_size(run):
    images = next(iter(load_demos(run.logdir / "replay").values())).image[:5]
    policy, twin = load_policy(run.logdir), load_policy(run.logdir)
    actions = [policy(image) for image in images]
    assert all(action.shape == (1,) and abs(action) <= 1 for action in actions)
    np.testing.assert_array_equal([twin(one.repeat(2, 0).repeat(3, 1)) for one in images], actions)
    twin.reset()
    assert twin(images[0]) != policy(images[0])
    with pytest.raises(UserError, match=r"one RGB image, not an array of \(5, 64, 64, 3\)"):
        policy(images)


def test_the_papers_pictures_come_from_a_checkpoint(run, tmp_path):
    paths = draw_pictures(shutil.copytree(run.logdir, tmp_path / "run"))
    assert set(paths) == {"separation", "imagination", "latents", "film"}
    assert all(np.asarray(Image.open(path).convert("L")).std() > 5 for path in paths.values())


def test_the_probes_come_from_a_checkpoint(run):
    found = probe(run.logdir)
    assert found["env_steps"] == run.result["env_steps"]
    assert list(found["position"]) == list(found["velocity"]) == ["slider", "hinge"]
    assert 0.05 < found["velocity"]["slider"] < 1  # z+ is told the actions


def test_the_probes_catch_a_latent_that_shows_only_the_video(run, monkeypatch):
    def corner(self, state, episodes, keys):
        return episodes.image[:, :, 0, 0].swapaxes(0, 1)

    monkeypatch.setattr(Inspector, "latents", corner)
    found = probe(run.logdir)
    assert found["background"] == 1
    assert found["velocity"]["slider"] < 0.05


def test_a_folder_with_anything_else_in_it_is_left_alone(run, smoke, tmp_path):
    before = (run.logdir / "config.json").read_text()
    with pytest.raises(UserError, match="seed was 0, now 1"):
        train(smoke.config(seed=1), run.logdir)
    with pytest.raises(UserError, match="videos has other contents"):
        train(smoke.config(videos="none"), run.logdir)
    assert (run.logdir / "config.json").read_text() == before

    for name in ("thesis.tex", "config.json"):
        (tmp_path / name).write_text("{}")
        with pytest.raises(UserError, match="not a run folder"):
            train(smoke.config(), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.json", "thesis.tex"]


def test_two_processes_cannot_share_a_folder(smoke, tmp_path):
    config = smoke.config()
    held = RunFolder(tmp_path).claim(config, load_inputs(config).digests())
    with held, pytest.raises(UserError, match="Another process"):
        train(config, tmp_path)


def test_a_batch_that_the_devices_cannot_share_is_refused(smoke, tmp_path):
    with pytest.raises(UserError, match=r"train\.batch is 3, which 2 devices"):
        train(smoke.config(**{"train.batch": 3}), tmp_path)


def test_the_expert_gets_its_own_videos_when_asked(smoke):
    inputs = load_inputs(smoke.config(videos="none", demo_videos=smoke.videos))
    assert inputs.background is None
    assert inputs.demo_background.shape == (25, 64, 64, 1)


def test_mask_iou_leaves_out_the_floor():
    mask = np.array([0.9, 0.9, 0.1, 0.9, 0.9, 0.1])
    body, floor = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 0, 1, 0]], bool)
    assert mask_iou(mask, body, floor) == 2 / 4
