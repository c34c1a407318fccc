import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from semail_jax.data.episode import Episode
from semail_jax.data.replay import Replay, Windows, sample_batch

KEYS = jax.random.split(jax.random.key(0), 2000)
WINDOW = 4
sample = jax.jit(lambda replay: replay.sample(KEYS, WINDOW))


def marked(number, rows):
    """Each row holds its episode's number and its own."""
    marks = np.stack([np.full(rows, number), np.arange(rows)], -1)
    return Episode(marks.reshape(rows, 1, 1, 2).astype(np.uint8), marks.astype(np.float32))


@given(st.lists(st.integers(1, 9), max_size=7), st.integers(WINDOW, 9))
def test_windows_lie_within_one_live_episode_and_all_are_reachable(lengths, last):
    lengths, slots = [*lengths, last], 3
    replay = Replay.empty(slots, 9, like=marked(0, 1))
    for number, rows in enumerate(lengths):
        replay = replay.add(number, marked(number, rows))

    image, action = jax.device_get(sample(replay))
    np.testing.assert_array_equal(image[:, :, 0, 0], action)
    assert (np.diff(action, axis=1) == [0, 1]).all()
    live = list(enumerate(lengths))[-slots:]
    expected = {(number, start) for number, rows in live for start in range(rows - WINDOW + 1)}
    assert set(map(tuple, action[:, 0].astype(int))) == expected


def test_demonstrations_join_replay_in_proportion_only_when_asked():
    replay, demos = Replay.of([marked(0, 9)] * 3), Replay.of([marked(1, 9)])
    apart, mixed = (sample_batch(replay, demos, KEYS, WINDOW, flag) for flag in (False, True))
    assert apart.replay.action[..., 0].max() == 0
    assert abs(mixed.replay.action[..., 0].mean() - 0.25) < 0.03
    assert mixed.expert.action[..., 0].min() == 1


def test_learners_are_given_only_images_and_actions():
    assert Windows._fields == ("image", "action")
