"""Loads and checks what a run is given, before anything is compiled or written."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semail_jax.config import Config
from semail_jax.data.demos import load_demos, require_usable
from semail_jax.data.episode import Episode
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.tasks import get_task
from semail_jax.errors import UserError


class Inputs(NamedTuple):
    background: np.ndarray | None
    demo_background: np.ndarray | None
    demos: list[Episode] | None  # None until the shipped expert records them

    def digests(self) -> dict[str, str | None]:
        demos = [array for episode in self.demos or [] for array in (episode.image, episode.action)]
        return {
            "videos": _digest([self.background]),
            "demo_videos": _digest([self.demo_background]),
            "demos": _digest(demos),
        }


def load_inputs(config: Config) -> Inputs:
    if config.demos is None and config.demo_camera is not None:
        raise UserError("demo_camera chooses among the cameras of --demos, which is not given.")
    background = load_background(config.videos, config.env.grey_video)
    if config.demos is None:
        if config.demo_videos is None:
            return Inputs(background, background, None)
        return Inputs(background, load_background(config.demo_videos, config.env.grey_video), None)

    if config.demo_videos is not None:
        raise UserError("--demo_videos cannot apply to --demos, which are already recorded.")
    demos, repeat = load_demos(config.demos, config.demo_camera), config.env.action_repeat
    require_usable(demos, get_task(config.task).action_dim, repeat, config.train.window)
    return Inputs(background, None, list(demos.values()))


def _digest(arrays: Sequence[np.ndarray | None]) -> str | None:
    parts = [hashlib.sha256(array.tobytes()).digest() for array in arrays if array is not None]
    return hashlib.sha256(b"".join(parts)).hexdigest() if parts else None
