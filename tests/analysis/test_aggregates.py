import numpy as np
import pytest

from semail_jax.analysis.aggregates import interquartile_mean


def test_the_outer_quarters_are_left_out():
    estimate = interquartile_mean([np.array([-50.0, 0, 1, 2]), np.array([3.0, 6, 70, 80])])
    assert estimate.value == 3
    assert estimate.low < 3 < estimate.high


def test_seeds_are_resampled_within_their_task():
    assert interquartile_mean([np.zeros(4), np.ones(4)]) == (0.5, 0.5, 0.5)


def test_a_task_with_one_seed_gives_no_interval():
    assert interquartile_mean([np.array([1.0]), np.array([2.0, 3])]) == (2, None, None)


def test_the_interval_is_as_wide_as_theory_says():
    """On normal scores the interquartile mean has 1.195 times the variance of the mean."""
    estimate = interquartile_mean([np.random.default_rng(0).normal(size=400)])
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * (1.195 / 400) ** 0.5, rel=0.15)
