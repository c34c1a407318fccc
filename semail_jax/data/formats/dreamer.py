"""The npz files of Dreamer, V-MAIL, SeMAIL, V-D4RL and DrQ-v2. They share our alignment."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from semail_jax.data.episode import (
    BESIDE_IMAGE,
    Episode,
    as_episode,
    read_arrays,
    require_equal_rows,
)
from semail_jax.data.files import naming_unreadable
from semail_jax.data.formats.alignment import episode_rows
from semail_jax.data.formats.source import Source, choose_camera
from semail_jax.data.images import Shape, as_frames, require_readable
from semail_jax.errors import UserError

FORMAT = "dreamer_npz"
DRQ_FORMAT = "drqv2_npz"


def array_shapes(path: Path) -> dict[str, Shape]:
    """From the headers alone, which `np.load` does not offer."""
    shapes = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    if np.lib.format.read_magic(member) == (1, 0):
                        header = np.lib.format.read_array_header_1_0(member)
                    else:
                        header = np.lib.format.read_array_header_2_0(member)
                shapes[name.removesuffix(".npy")] = header[0]
    return shapes


def survey(path: Path, shapes: dict[str, Shape], camera: str | None) -> Source:
    if camera is None and "image" in shapes:  # the layout's own name for what the agent saw
        camera = choose_camera(path, {"image": shapes["image"]}, None)
    camera = choose_camera(path, shapes, camera)
    if "action" not in shapes:
        raise UserError(f"{path} has no action array. It has {', '.join(shapes)}.")
    require_readable(path, shapes[camera])
    return Source(
        path, DRQ_FORMAT if camera == "observation" else FORMAT, camera, shapes[camera][0]
    )


def read(sources: Sequence[Source]) -> Iterator[tuple[Path, Episode]]:
    for source in sources:
        with naming_unreadable(source.path):
            yield from _episodes(source.path, read_rows(source))


def read_rows(source: Source) -> dict[str, np.ndarray]:
    """The first `source.frames` rows of the arrays that we use."""
    arrays = read_arrays(source.path, (source.camera, *BESIDE_IMAGE, "is_first", "is_last"))
    arrays["image"] = arrays.pop(source.camera)
    if "action_repeat" in arrays and arrays["action_repeat"].size == 1:
        arrays["action_repeat"] = arrays["action_repeat"].repeat(len(arrays["image"]))
    require_equal_rows(source.path, arrays)
    arrays = {name: array[: source.frames] for name, array in arrays.items()}
    return arrays | {"image": as_frames(source.path, arrays["image"])}


def _episodes(path: Path, arrays: dict[str, np.ndarray]) -> Iterator[tuple[Path, Episode]]:
    if "is_first" not in arrays or not arrays["is_first"][1:].any():
        yield path, as_episode(path, arrays)
        return
    if arrays["action"][np.flatnonzero(arrays["is_first"])].any():
        raise UserError(
            f"{path}: actions are zero neither at is_first (Dreamer) nor at is_last (DreamerV3), "
            "so it is unclear which image each belongs to."
        )
    for number, rows in enumerate(episode_rows(path, arrays["is_first"], arrays.get("is_last"))):
        name, part = path / f"episode_{number}", {key: arrays[key][rows] for key in arrays}
        part["action"][0] = 0
        yield name, as_episode(name, part)
