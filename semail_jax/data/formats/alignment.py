"""Brings other projects' rows to our convention, in which `action[t]` produced `image[t]`."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from semail_jax.errors import UserError

logger = logging.getLogger(__name__)


def episode_rows(name: Path, is_first: np.ndarray, is_last: np.ndarray | None) -> Iterator[slice]:
    """The rows of each episode, where episodes lie end to end."""
    starts = np.union1d([0], np.flatnonzero(is_first)).tolist()
    if not is_first[0] or (is_last is not None and not is_last[-1]):
        logger.warning("%s begins or ends within an episode. The part counts as one.", name)
    return itertools.starmap(slice, itertools.pairwise([*starts, len(is_first)]))


def after_reset(steps: np.ndarray) -> np.ndarray:
    """From one row a step to one row an image: the reset image gets zeros."""
    return np.concatenate([np.zeros((1, *steps.shape[1:]), steps.dtype), steps])


def from_steps(
    name: Path, image: np.ndarray, action: np.ndarray, reward: np.ndarray | None, ended: bool
) -> dict[str, np.ndarray]:
    """For formats in which `action[t]` is taken from `image[t]` and earns `reward[t]`."""
    if len(image) != len(action) + 1:
        raise UserError(f"{name}: {len(action)} actions cannot join {len(image)} images.")
    arrays = {
        "image": image,
        "action": after_reset(action),
        "is_terminal": (np.arange(len(image)) == len(action)) & ended,
    }
    return arrays if reward is None else arrays | {"reward": after_reset(reward)}
