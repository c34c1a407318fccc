import jax
import numpy as np

from semail_jax.agents.base import DEVICES
from semail_jax.agents.world_model.trace import RecentTraces, Trace


def marked(first_window):
    """Two windows of six frames. State t of window w is 10 w + t, as is action t."""
    marks = 10.0 * (first_window + np.arange(2)) + np.arange(6)[:, None]
    return Trace.of(marks[..., None], marks.T[..., None])


def test_a_state_is_paired_with_the_action_taken_from_it():
    trace = marked(0)
    np.testing.assert_array_equal(trace.actions, trace.features + 1)


def test_the_ring_gives_unbroken_stretches_of_its_newest_windows():
    add = jax.vmap(RecentTraces.add, None, None, axis_name=DEVICES, axis_size=1)
    ring = RecentTraces.empty(slots=4, window=6, features=1, action_dim=1)
    for first, live in ((1, (1, 2)), (3, (1, 2, 3, 4)), (5, (3, 4, 5, 6))):
        ring = add(ring, marked(first))
        drawn = ring.sample(jax.random.split(jax.random.key(0), 2), per_key=100, length=3)
        assert set(np.ravel(drawn.features[0])) == {10 * w + t for w in live for t in (1, 2)}
        assert (np.diff(drawn.features, axis=0) == 1).all()
        np.testing.assert_array_equal(drawn.actions, drawn.features + 1)
