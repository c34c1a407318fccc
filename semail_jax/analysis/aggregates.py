"""One score for a method over all its tasks: the interquartile mean of normalised returns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from semail_jax.analysis.groups import Group
from semail_jax.analysis.runs import Run

RESAMPLES = 5000


class Estimate(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None


class Aggregate(NamedTuple):
    groups: list[Group]  # of one method and label, one for each task
    final: Estimate
    best: Estimate


def aggregate(groups: Sequence[Group]) -> list[Aggregate]:
    pools = defaultdict(list)
    for group in sorted(groups, key=lambda group: (group.method, group.label)):
        finals = [run.final("normalized_return") for run in group.scored]
        if finals and None not in finals:
            pools[group.title].append(group)
    aggregates = []
    for pool in pools.values():
        final, best = (
            interquartile_mean(
                [np.array([pick(run, "normalized_return") for run in g.scored]) for g in pool]
            )
            for pick in (Run.final, Run.best)
        )
        aggregates.append(Aggregate(pool, final, best))
    return aggregates


def interquartile_mean(scores_by_task: Sequence[np.ndarray]) -> Estimate:
    """The 95% interval resamples seeds within each task, so it needs two seeds of each."""
    value = float(_middle_half(*scores_by_task))
    if min(map(len, scores_by_task)) < 2:
        return Estimate(value)
    bootstrap = stats.bootstrap(
        scores_by_task, _middle_half, n_resamples=RESAMPLES, method="percentile", rng=0
    )
    return Estimate(value, *map(float, bootstrap.confidence_interval))


def _middle_half(*samples: np.ndarray, axis: int = -1) -> np.ndarray:
    return stats.trim_mean(np.concatenate(samples, axis), 0.25, axis)
