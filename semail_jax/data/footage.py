"""Demonstrations for methods that watch the expert and need no actions."""

from pathlib import Path

import numpy as np

from semail_jax.data import video
from semail_jax.data.demos import FRAME_LIMIT, load_demos
from semail_jax.data.episode import Episode
from semail_jax.data.files import list_files, with_suffix
from semail_jax.data.formats import DATASET_SUFFIXES
from semail_jax.data.frame_folders import find_sequences


def is_video(path: str | Path) -> bool:
    """Whether it has clips, and none of the files that hold episodes."""
    files = list_files(path, "demonstrations")
    if with_suffix(files, (".npz", *DATASET_SUFFIXES)):
        return False
    return bool(with_suffix(files, video.SUFFIXES) or find_sequences(files))


def load_footage(path: str | Path, camera: str | None, action_dim: int) -> dict[Path, Episode]:
    """Each clip or recorded episode, with zeros for its actions."""

    def blank(images: np.ndarray) -> np.ndarray:
        return np.zeros((len(images), action_dim), np.float32)

    if is_video(path):
        clips = video.named_clips(path, FRAME_LIMIT)
        return {name: Episode(images, blank(images)) for name, images in clips.items()}
    demos = load_demos(path, camera)
    return {name: one._replace(action=blank(one.image)) for name, one in demos.items()}
