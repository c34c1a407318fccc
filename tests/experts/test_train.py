import numpy as np

from semail_jax.experts.train import DISCOUNT, lookahead_transitions


def test_transitions_span_three_steps():
    observations = np.arange(5.0).reshape(5, 1, 1)
    rewards = np.array([[1.0], [10], [100], [1000]])
    transitions = lookahead_transitions(observations, observations[:-1] + 0.5, rewards)
    first = 1 + 10 * DISCOUNT + 100 * DISCOUNT**2
    np.testing.assert_allclose(transitions.reward, [first, 10 * first], rtol=1e-6)
    np.testing.assert_allclose(transitions.discount, DISCOUNT**3)
    assert transitions.observation[:, 0].tolist() == [0, 1]
    assert transitions.action[:, 0].tolist() == [0.5, 1.5]
    assert transitions.next_observation[:, 0].tolist() == [3, 4]
