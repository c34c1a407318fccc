"""Run folders written by earlier versions, which every later one must open."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from semail_jax import UserError, evaluate, make_config, train
from semail_jax.training.inputs import load_inputs
from semail_jax.training.run_folder import RunFolder

# As its command gave them; the two weights leave out the largest networks.
SETTINGS = {"videos": "none", "model.inverse_weight": 0, "model.embedding_weight": 0}


def same_command(**more):
    return make_config("finger_spin", preset="smoke", settings=SETTINGS | more)


@pytest.fixture
def logdir(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "run")


def test_a_version_1_run_scores_as_it_did_and_trains_on_with_its_own_recipe(logdir):
    stored, before = (
        json.loads((logdir / "result.json").read_text()),
        RunFolder(logdir).read_config(),
    )
    assert (before.model.whitened, before.model.focus_weight) == (False, 0)
    unlike = {"wall_seconds": None, "resumed_from_step": None}
    assert evaluate(logdir) | unlike == pytest.approx(stored | unlike, abs=0.02)

    resumed = train(same_command(steps=160), logdir)
    assert (resumed["resumed_from_step"], resumed["env_steps"]) == (80, 160)
    as_then = same_command(**{"steps": 80, "train.simulator": "mjx"})
    assert RunFolder(logdir).continued(as_then) == before


def test_a_setting_chosen_now_or_chosen_then_must_match(logdir, tmp_path):
    with pytest.raises(UserError, match=r"kl_weight was 0\.5, now 0\.7"):
        train(same_command(**{"model.kl_weight": 0.7}), logdir)
    with RunFolder(tmp_path / "new").claim(
        same_command(**{"model.kl_weight": 0.7}), dict.fromkeys(("videos", "demo_videos", "demos"))
    ):
        pass
    with pytest.raises(UserError, match=r"kl_weight was 0\.7, now"):
        train(same_command(), tmp_path / "new")


def test_a_version_2_tpil_run_scores_as_it_did_and_keeps_its_weights(tmp_path):
    logdir = shutil.copytree(Path(__file__).with_name("version_2"), tmp_path / "run")
    stored = json.loads((logdir / "result.json").read_text())
    assert evaluate(logdir)["return_mean"] == pytest.approx(stored["return_mean"], abs=0.5)

    settings = {"demo_domain": "default", "steps": 240}
    resumed = train(make_config("inverted_pendulum", "tpil", "smoke", settings), logdir)
    assert (resumed["resumed_from_step"], resumed["env_steps"]) == (160, 240)
    assert RunFolder(logdir).read_config().third_person.domain_weight == 0.2


def test_a_run_resumes_however_its_processor_rounded_the_greys(tmp_path):
    colours = np.random.default_rng(0).integers(256, size=(40, 64, 64, 3), dtype=np.uint8)
    np.save(tmp_path / "clip.npy", colours)
    config = same_command(videos=tmp_path / "clip.npy")
    now, earlier = (load_inputs(config, fused).digests() for fused in (False, True))
    assert (now["videos"][:8], earlier["videos"][:8]) == ("b2e04a6a", "b5c48516")

    folder = RunFolder(tmp_path / "run")
    for digests in (earlier, now):
        with folder.claim(config, digests):
            assert json.loads((folder.path / "config.json").read_text())["inputs"] == digests
    np.save(tmp_path / "clip.npy", colours[1:])
    with pytest.raises(UserError, match="videos has other contents"):
        folder.require_same_run(config, load_inputs(config).digests())
