"""Folders of demonstrations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semail_jax.data.episode import IMAGE_SIZE, Episode, read_episode, write_episode
from semail_jax.data.files import find_files
from semail_jax.errors import UserError

ACTION_TOLERANCE = 1e-3


def load_demos(path: str | Path) -> dict[Path, Episode]:
    """Reads one Dreamer npz file, or every one below a folder."""
    files = find_files(path, (".npz",), "demonstrations")
    return {file: read_episode(file) for file in files}


def save_demos(folder: Path, episodes: Sequence[Episode]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, episode in enumerate(episodes):
        write_episode(folder / f"episode-{index:04d}-{len(episode.image)}.npz", episode)


def require_usable(
    demos: dict[Path, Episode], action_dim: int, action_repeat: int, window: int
) -> None:
    for file, episode in demos.items():
        height, width = episode.image.shape[1:3]
        if (height, width) != (IMAGE_SIZE, IMAGE_SIZE):
            raise UserError(f"{file}: images are {height}x{width}, not {IMAGE_SIZE}x{IMAGE_SIZE}.")
        if episode.action.shape[1] != action_dim:
            raise UserError(
                f"{file}: actions have size {episode.action.shape[1]}, "
                f"but the task's have size {action_dim}."
            )
        if not np.all(np.abs(episode.action) <= 1 + ACTION_TOLERANCE):
            raise UserError(f"{file}: some actions are NaN or outside [-1, 1].")
        if episode.action_repeat not in (None, action_repeat):
            raise UserError(
                f"{file} was recorded with an action repeat of {episode.action_repeat}, "
                f"but env.action_repeat is {action_repeat}."
            )
        if len(episode.image) < window:
            raise UserError(
                f"{file} has {len(episode.image)} frames, fewer than train.window ({window}). "
                "Remove the file or shorten the window."
            )


def summarise(episodes: Sequence[Episode]) -> dict[str, Any]:
    returns = [episode.reward.sum() for episode in episodes if episode.reward is not None]
    return {
        "format": "dreamer_npz",
        "episodes": len(episodes),
        "steps": sum(len(episode.image) - 1 for episode in episodes),
        "image_shape": list(episodes[0].image.shape[1:]),
        "action_dim": episodes[0].action.shape[1],
        "return_mean": float(np.mean(returns)) if len(returns) == len(episodes) else None,
    }
