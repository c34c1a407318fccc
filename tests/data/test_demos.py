import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semail_jax import UserError, load_demos, make_config
from semail_jax.data import demos, files, images
from semail_jax.data.demos import require_usable, save_demos, summarise
from semail_jax.data.episode import Episode
from semail_jax.training.inputs import load_inputs


def arrays(rows=10, **changes):
    random = np.random.default_rng(0)
    return {
        "image": random.integers(256, size=(rows, 64, 64, 3), dtype=np.uint8),
        "action": np.pad(random.uniform(-1, 1, (rows - 1, 6)), ((1, 0), (0, 0))).astype(np.float32),
        "reward": np.ones(rows, np.float32),
    } | changes


def test_episodes_survive_a_round_trip_in_dreamers_layout(tmp_path):
    episode = Episode(**arrays(), terminal=True, action_repeat=2)
    save_demos(tmp_path, [episode])
    ((path, loaded),) = load_demos(tmp_path).items()
    np.testing.assert_equal(tuple(loaded), tuple(episode))
    with np.load(path) as file:
        assert {len(array) for array in file.values()} == {10}
        assert file["discount"].tolist() == [1] * 9 + [0]


def test_the_summary_counts_transitions(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", **arrays(10))
    np.savez(tmp_path / "b.npz", **arrays(20))
    summary = summarise(list(load_demos(tmp_path).values()))
    assert (summary["episodes"], summary["steps"], summary["return_mean"]) == (2, 28, 15)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"action": np.zeros((10, 6))}, "no image"),
        ({"image": arrays()["image"], "actions": np.zeros((10, 6))}, "no action.*actions"),
        (arrays(image=np.full((10, 64, 64, 3), -0.5)), "from -0.5"),
        (arrays(image=np.full((10, 64, 64, 3), 1.5)), "to 1.5"),
        (arrays(image=np.full((10, 64, 64, 3), 256)), "to 256"),
        (arrays(image=np.full((10, 64, 64, 3), np.nan)), "from nan"),
        (arrays(image=np.zeros((10, 4, 84, 84), np.uint8)), r"colour.*\(10, 4, 84, 84\)"),
        (arrays(image=np.zeros((10, 84, 84, 1), np.uint8)), "colour"),
        ({name: array[:0] for name, array in arrays().items()}, "no frames"),
        (arrays(action=np.zeros(10, int)), r"not numbers \(rows, action size\)"),
        (arrays(is_first=np.arange(10) % 5 == 0), "unclear which image"),
        (arrays(action_repeat=4), "action repeat of 4"),
        (arrays(action=np.zeros((9, 6))), "image has 10 rows"),
        (arrays(action=np.zeros((10, 4))), "size 4"),
        (arrays(action=np.full((10, 6), np.nan)), "NaN"),
        (arrays(action=np.full((10, 6), 2)), "outside"),
        (arrays(action=np.array([{}] * 10)), "not a plain NumPy file"),
        (arrays(action_repeat=np.full(10, 4)), "action repeat of 4"),
        (arrays(5), "5 frames"),
    ],
)
def test_unusable_files_are_refused_by_name_and_cause(tmp_path, contents, message):
    np.savez(tmp_path / "bad.npz", **contents)
    with pytest.raises(UserError, match=f"bad.npz.*{message}"):
        require_usable(load_demos(tmp_path), action_dim=6, action_repeat=2, window=8)


def test_a_truncated_file_is_refused(tmp_path):
    path = tmp_path / "cut.npz"
    np.savez_compressed(path, **arrays())
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match=r"cut\.npz is damaged"):
        load_demos(path)


@given(
    scale=st.integers(1, 3),
    dtype=st.sampled_from(["uint8", "int64", "float16", "float32", "float64"]),
    unit=st.booleans(),
    stack=st.sampled_from([None, np.concatenate, np.stack]),
    channels_first=st.booleans(),
)
def test_ordinary_differences_give_the_clean_episode(
    tmp_path_factory, scale, dtype, unit, stack, channels_first
):
    clean = arrays(4)
    image = clean["image"].repeat(scale, 1).repeat(2, 2)
    image = (image / 255 if unit and "float" in dtype else image).astype(dtype)
    if channels_first:
        image = image.transpose(0, 3, 1, 2)
    if stack:
        axis = -1 if stack is np.concatenate and not channels_first else 1
        image = stack([image[[0, 0, 0, 1]], image[[0, 0, 1, 2]], image], axis)
    path = tmp_path_factory.getbasetemp() / "variant.npz"
    np.savez(path, image=image, action=clean["action"].astype(float))
    loaded = load_demos(path)[path]
    for name in ("image", "action"):
        np.testing.assert_array_equal(getattr(loaded, name), clean[name], strict=True)


def test_a_folder_is_read_through_and_what_is_left_is_named(tmp_path, caplog):
    paths = [tmp_path / "a 10.NPZ", tmp_path / "a 9.npz", tmp_path / "démos" / "b.npz"]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            np.savez(file, **arrays())
    for litter in (".DS_Store", "._a 9.npz", "Thumbs.db"):
        (tmp_path / litter).write_text("?")
    assert list(load_demos(tmp_path)) == paths and not caplog.text

    (tmp_path / "raw.hdf5").write_text("?")
    (tmp_path / "z").symlink_to(tmp_path / "démos")
    assert list(load_demos(tmp_path)) == paths
    assert "raw.hdf5 and 1 more" in caplog.text


def test_a_run_says_what_it_assumes(tmp_path, caplog):
    np.savez(tmp_path / "long.npz", **arrays(20, action=np.ones((20, 6)), action_repeat=2))
    np.savez(tmp_path / "short.npz", **arrays(5))
    with caplog.at_level("INFO"):
        require_usable(load_demos(tmp_path), action_dim=6, action_repeat=2, window=8)
    first_action, window, repeat = caplog.messages
    assert "first action is not zero" in first_action and "long.npz" in first_action
    assert "train.window" in window and "short.npz" in window
    assert "action repeat of 2" in repeat and "short.npz" in repeat


def test_rewards_that_are_not_numbers_give_no_return(tmp_path):
    np.savez(tmp_path / "a.npz", **arrays(reward=np.full(10, np.nan)))
    assert demos.inspect_demos(tmp_path)["return_mean"] is None


def test_files_must_agree_on_the_action_size(tmp_path):
    np.savez(tmp_path / "a.npz", **arrays())
    np.savez(tmp_path / "b.npz", **arrays(action=np.zeros((10, 2))))
    with pytest.raises(UserError, match=r"b\.npz.*size 2.*a\.npz.*size 6"):
        load_demos(tmp_path)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [(demos, "FRAME_LIMIT", 19), (images, "VALUE_LIMIT", 100_000), (files, "FILE_LIMIT", 1)],
)
def test_limits_apply_before_any_pixel_is_read(tmp_path, monkeypatch, module, limit, value):
    for name in "ab":  # reading these pixels would be another error
        np.savez(tmp_path / name, **arrays(image=np.full((10, 64, 64, 3), -1, np.int8)))
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(UserError, match=f" {value:,} (frames|values|files)"):
        load_demos(tmp_path)


def test_padding_counts_towards_the_frame_limit(tmp_path, monkeypatch):
    save_demos(tmp_path, [Episode(**arrays(rows)) for rows in (2, 2, 20)])
    monkeypatch.setattr(demos, "FRAME_LIMIT", 50)
    with pytest.raises(UserError, match=r"0002-20\.npz has 20 frames. Padding"):
        require_usable(load_demos(tmp_path), action_dim=6, action_repeat=2, window=8)


def test_a_run_takes_the_camera_of_its_settings(tmp_path):
    stored = arrays(20, wrist=np.zeros((20, 64, 64, 3), np.uint8))
    np.savez(tmp_path / "a.npz", **stored)

    def inputs(**settings):
        return load_inputs(make_config("cheetah_run", settings={"videos": "none"} | settings))

    for camera, name in ((None, "image"), ("wrist", "wrist")):
        (episode,) = inputs(demos=tmp_path, demo_camera=camera).demos
        np.testing.assert_array_equal(episode.image, stored[name])
    with pytest.raises(UserError, match="--demos, which is not given"):
        inputs(demo_camera="wrist")


def test_numpy_files_need_none_of_the_other_readers_packages(tmp_path):
    np.savez(tmp_path / "demo.npz", **arrays(20))
    np.save(tmp_path / "clip.npy", arrays()["image"])
    program = """
import sys
sys.modules.update(av=None, h5py=None, minari=None)
from semail_jax import make_config
from semail_jax.training.inputs import load_inputs
load_inputs(make_config("cheetah_run", settings=dict.fromkeys(("demos", "videos"), sys.argv[1])))
"""
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
