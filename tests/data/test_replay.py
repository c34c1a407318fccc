import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from semail_jax.data.episode import Episode
from semail_jax.data.replay import Replay, Windows, sample_batch

KEYS = jax.random.split(jax.random.key(0), 600)
WINDOW = 4
sample = jax.jit(lambda replay: replay.sample(KEYS, WINDOW))


def marked(number, rows):
    """Each row holds its episode's number and its own."""
    marks = np.stack([np.full(rows, number), np.arange(rows)], -1)
    image = np.zeros((rows, 64, 64, 3), np.uint8)
    image[:, 0, 0, :2] = marks
    return Episode(image, marks.astype(np.float32))


@given(st.lists(st.integers(1, 9), max_size=7), st.integers(WINDOW, 9))
def test_windows_lie_within_one_live_episode_and_all_are_reachable(lengths, last):
    lengths, slots = [*lengths, last], 3
    replay = Replay.empty((slots,), 9, 2)
    for number, rows in enumerate(lengths):
        replay = replay.put((number % slots,), marked(number, rows))

    image, action, _ = jax.device_get(sample(replay))
    np.testing.assert_array_equal(image[:, :, 0, 0, :2], action)
    assert (np.diff(action, axis=1) == [0, 1]).all()
    live = list(enumerate(lengths))[-slots:]
    expected = {(number, start) for number, rows in live for start in range(rows - WINDOW + 1)}
    assert set(map(tuple, action[:, 0].astype(int))) == expected


def test_earliness_moves_the_median_start_and_keeps_the_last_in_reach():
    replay = Replay.of([marked(0, 100 + WINDOW - 1)])
    starts = replay.sample(KEYS, WINDOW, earliness=2).action[:, 0, 1]
    assert starts.min() == 0 and 20 < np.median(starts) < 30 and 95 < starts.max() < 100


def test_each_ring_fills_its_own_rows_and_demonstrations_join_only_when_asked():
    rings = jax.tree.map(
        lambda *fields: np.stack(fields), *(Replay.of([marked(ring, 9)]) for ring in (0, 1))
    )
    demos = Replay.of([marked(7, 9)])
    apart, mixed = (sample_batch(rings, demos, KEYS, WINDOW, share) for share in (None, 0.25))
    np.testing.assert_array_equal(apart.replay.action[:, 0, 0], np.repeat([0, 1], len(KEYS) // 2))
    assert abs(np.mean(mixed.replay.action[..., 0] == 7) - 0.25) < 0.05
    assert (mixed.expert.action[..., 0] == 7).all()


def test_a_state_reaches_learners_only_from_a_replay_made_for_it():
    assert Windows._fields == ("image", "action", "observation")
    episode = marked(0, 9)._replace(observation=np.arange(9.0)[:, None])
    assert sample(Replay.of([episode])).observation is None
    windows = sample(Replay.empty((1,), 9, 2, state_size=1).put((0,), episode))
    np.testing.assert_array_equal(windows.observation[..., 0], windows.action[..., 1])
