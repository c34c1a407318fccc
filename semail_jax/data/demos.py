"""Loads, checks, saves and describes demonstrations."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semail_jax.data.episode import Episode, write_episode
from semail_jax.data.files import first_of
from semail_jax.data.formats import dreamer, find_sources, read_sources
from semail_jax.data.formats.source import Source
from semail_jax.errors import UserError

logger = logging.getLogger(__name__)

ACTION_TOLERANCE = 1e-3
FRAME_LIMIT = 1_000_000  # 12 GB


def load_demos(path: str | Path, camera: str | None = None) -> dict[Path, Episode]:
    """Reads a file, or every one below a folder, in any format of docs/data.md.

    An episode's key is its file, or `file / its name` where a file holds several.
    """
    return _read(_survey(path, camera))


def inspect_demos(path: str | Path, camera: str | None = None) -> dict[str, Any]:
    sources = _survey(path, camera)
    formats = "+".join(sorted({source.format for source in sources}))
    return summarise(list(_read(sources).values()), formats)


def save_demos(folder: Path, episodes: Sequence[Episode]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, episode in enumerate(episodes):
        write_episode(folder / f"episode-{index:04d}-{len(episode.image)}.npz", episode)


def require_usable(
    demos: dict[Path, Episode], action_dim: int, action_repeat: int, window: int
) -> None:
    """Refuses demonstrations that do not suit a run, and says what the run will assume."""
    for name, episode in demos.items():
        if episode.action.shape[1] != action_dim:
            raise UserError(
                f"{name}: actions have size {episode.action.shape[1]}, "
                f"but the task's have size {action_dim}."
            )
        if episode.action_repeat not in (None, action_repeat):
            raise UserError(
                f"{name} was recorded with an action repeat of {episode.action_repeat}, "
                f"but env.action_repeat is {action_repeat}."
            )
    _require_lengths({name: len(episode.image) for name, episode in demos.items()}, window)
    if unstated := [name for name, episode in demos.items() if episode.action_repeat is None]:
        logger.info("Assuming an action repeat of %d for %s.", action_repeat, first_of(unstated))


def summarise(episodes: Sequence[Episode], format_name: str = dreamer.FORMAT) -> dict[str, Any]:
    returns = [episode.reward.sum() for episode in episodes if episode.reward is not None]
    return {
        "format": format_name,
        "episodes": len(episodes),
        "steps": sum(len(episode.image) - 1 for episode in episodes),
        "image_shape": list(episodes[0].image.shape[1:]),
        "action_dim": episodes[0].action.shape[1],
        "return_mean": float(np.mean(returns)) if len(returns) == len(episodes) else None,
    }


def _survey(path: str | Path, camera: str | None) -> list[Source]:
    sources, frames = [], 0
    for source in find_sources(path, camera):
        sources.append(source)
        frames += source.frames
        if frames > FRAME_LIMIT:
            raise UserError(f"{path} holds over {FRAME_LIMIT:,} frames, the limit. Use a part.")
    return sources


def _read(sources: Sequence[Source]) -> dict[Path, Episode]:
    demos: dict[Path, Episode] = {}
    for name, episode in read_sources(sources):
        known = episode.reward is not None and np.isfinite(episode.reward).all()
        demos[name] = episode if known else episode._replace(reward=None)
        _require_sound_actions(name, episode.action, *next(iter(demos.items())))
    if moving := [name for name, episode in demos.items() if episode.action[0].any()]:
        logger.warning(
            "The first action is not zero in %s. Assuming that action[t] produced image[t].",
            first_of(moving),
        )
    return demos


def _require_sound_actions(name: Path, action: np.ndarray, first: Path, like: Episode) -> None:
    if action.shape[1] != like.action.shape[1]:
        raise UserError(
            f"{name}: actions have size {action.shape[1]}, "
            f"but those of {first} have size {like.action.shape[1]}."
        )
    if len(wrong := action[~(np.abs(action) <= 1 + ACTION_TOLERANCE)]):
        raise UserError(f"{name}: some actions are NaN or outside [-1, 1], such as {wrong[0]:g}.")


def _require_lengths(lengths: dict[Path, int], window: int) -> None:
    longest = max(lengths, key=lengths.__getitem__)
    if lengths[longest] < window:
        raise UserError(
            f"{longest} is the longest episode and has {lengths[longest]} frames, "
            f"fewer than train.window ({window}). Shorten the window."
        )
    if len(lengths) * lengths[longest] > FRAME_LIMIT:
        raise UserError(
            f"{longest} has {lengths[longest]:,} frames. Padding all {len(lengths):,} episodes to "
            f"that length passes the limit of {FRAME_LIMIT:,} frames. Split it, or use fewer."
        )
    if short := [name for name, length in lengths.items() if length < window]:
        logger.warning("Not learnt from, as shorter than train.window: %s.", first_of(short))
