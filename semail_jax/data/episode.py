"""One episode, and its file in the Dreamer npz layout.

Time has one convention throughout: `action[t]` produced `image[t]`, and row 0 is the reset
image with a zero action.
"""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semail_jax.data.files import naming_unreadable
from semail_jax.errors import UserError

IMAGE_SIZE = 64
BESIDE_IMAGE = ("action", "reward", "discount", "is_terminal", "action_repeat")


class Episode(NamedTuple):
    image: np.ndarray  # uint8 [rows, height, width, 3]
    action: np.ndarray  # float32 [rows, action_dim]
    reward: np.ndarray | None = None  # float32 [rows]; for scores, never for learning
    terminal: bool = False  # the task ended, as opposed to its time
    action_repeat: int | None = None
    observation: np.ndarray | None = None  # the simulator's state, for a policy that acts on it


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
        "simulator_state": episode.observation,
    }
    # An npz is a zip of npy files. NumPy's own writer cannot lower the compression effort.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)


def read_episode(path: Path) -> Episode:
    """The inverse of `write_episode`. Files of other origin go through `load_demos`."""
    with naming_unreadable(path):
        arrays = read_arrays(path, ("image", "simulator_state", *BESIDE_IMAGE))
        return as_episode(path, arrays)._replace(observation=arrays.get("simulator_state"))


def read_arrays(path: Path, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Those of `names` that an npz file has."""
    with np.load(path, allow_pickle=False) as file:
        return {name: file[name] for name in names if name in file}


def as_episode(name: Path, arrays: Mapping[str, np.ndarray]) -> Episode:
    """From arrays with Dreamer's names and alignment."""
    require_equal_rows(name, arrays)
    image, action = arrays["image"], arrays["action"]
    if action.ndim != 2 or action.dtype.kind not in "fiub":
        raise UserError(
            f"{name}: action is {action.dtype} {action.shape}, not numbers (rows, action size)."
        )
    scalars = {key: arrays[key].reshape(len(image)) for key in BESIDE_IMAGE[1:] if key in arrays}
    discount, is_terminal = scalars.get("discount", [1]), scalars.get("is_terminal", [False])
    return Episode(
        image,
        action.astype(np.float32),
        scalars["reward"].astype(np.float32) if "reward" in scalars else None,
        terminal=bool(discount[-1] == 0 or is_terminal[-1]),
        action_repeat=int(scalars["action_repeat"][0]) if "action_repeat" in scalars else None,
    )


def require_equal_rows(name: Path, arrays: Mapping[str, np.ndarray]) -> None:
    rows = len(arrays["image"])
    for key, array in arrays.items():
        if array.shape[:1] != (rows,):
            raise UserError(f"{name}: {key} is {array.shape}, but image has {rows} rows.")
