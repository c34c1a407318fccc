"""The rows that replay adds around an episode."""

from typing import NamedTuple

import numpy as np

from semail_jax.data.episode import Episode


class Margins(NamedTuple):
    # Copies of the first frame. A policy on stacked frames starts out seeing them.
    before: int = 0
    # Black frames after a termination, as in DAC. A learner values them like any other state, by
    # how often the expert's episodes end so.
    after_termination: int = 0

    def around(self, episode: Episode) -> Episode:
        after = self.after_termination if episode.terminal else 0
        if not (self.before or after):
            return episode
        image = np.concatenate([episode.image[:1].repeat(self.before, 0), episode.image])
        return Episode(padded(image, after), np.pad(episode.action, ((self.before, after), (0, 0))))


def padded(field: np.ndarray, rows: int) -> np.ndarray:
    return np.pad(field, [(0, rows)] + [(0, 0)] * (field.ndim - 1))
