"""One episode, and its file in the Dreamer npz layout.

Time has one convention throughout: `action[t]` produced `image[t]`, and row 0 is the reset
image with a zero action.
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semail_jax.errors import UserError

IMAGE_SIZE = 64


class Episode(NamedTuple):
    image: np.ndarray  # uint8 [rows, height, width, 3]
    action: np.ndarray  # float32 [rows, action_dim]
    reward: np.ndarray | None = None  # float32 [rows]; for scores, never for learning
    terminal: bool = False  # the task ended, as opposed to its time
    action_repeat: int | None = None


def write_episode(path: Path, episode: Episode) -> None:
    rows = len(episode.image)
    discount = np.ones(rows, np.float32)
    discount[-1] = not episode.terminal
    # Dreamer's loaders slice every array by time, so even a constant has one value a row.
    repeat = None if episode.action_repeat is None else np.full(rows, episode.action_repeat)
    arrays = {
        "image": episode.image,
        "action": episode.action,
        "reward": episode.reward,
        "discount": discount,
        "action_repeat": repeat,
    }
    # An npz is a zip of npy files. NumPy's own writer cannot lower the compression effort.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)


def read_episode(path: Path) -> Episode:
    with naming_unreadable(path), np.load(path) as file:
        names = ("image", "action", "reward", "discount", "action_repeat")
        arrays = {name: file[name] for name in names if name in file}
    if missing := {"image", "action"} - set(arrays):
        raise UserError(f"{path} has no {' or '.join(sorted(missing))} array.")
    image, action = arrays["image"], arrays["action"]
    if image.dtype != np.uint8 or image.ndim != 4 or image.shape[-1] != 3:
        raise UserError(
            f"{path}: image is {image.dtype} {image.shape}, not uint8 (rows, height, width, 3)."
        )
    if action.ndim != 2 or not len(image):
        raise UserError(f"{path}: action is {action.shape}, not (rows, action size).")
    for name, array in arrays.items():
        if array.shape[:1] != image.shape[:1]:
            raise UserError(f"{path}: {name} is {array.shape}, but image has {len(image)} rows.")
    return Episode(
        image,
        action.astype(np.float32),
        arrays.get("reward"),
        terminal="discount" in arrays and bool(arrays["discount"][-1] == 0),
        action_repeat=int(arrays["action_repeat"][0]) if "action_repeat" in arrays else None,
    )


@contextmanager
def naming_unreadable(path: Path) -> Iterator[None]:
    """Turns the many ways in which NumPy fails on a damaged file into one message."""
    try:
        yield
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is damaged or not a plain NumPy file: {error}") from error
