import numpy as np
import pytest

from semail_jax import UserError, load_demos
from semail_jax.data.demos import require_usable, save_demos, summarise
from semail_jax.data.episode import Episode


def arrays(rows=10, **changes):
    random = np.random.default_rng(0)
    return {
        "image": random.integers(256, size=(rows, 64, 64, 3), dtype=np.uint8),
        "action": random.uniform(-1, 1, (rows, 6)).astype(np.float32),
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
        (arrays(image=np.zeros((10, 64, 64, 3))), "not uint8"),
        (arrays(image=np.zeros((10, 84, 84, 3), np.uint8)), "84x84"),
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
