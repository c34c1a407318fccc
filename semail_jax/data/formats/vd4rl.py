"""V-D4RL's HDF5 files: episodes end to end, in our alignment."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semail_jax.data.episode import BESIDE_IMAGE, Episode, as_episode, require_equal_rows
from semail_jax.data.formats import hdf5
from semail_jax.data.formats.alignment import after_reset, episode_rows
from semail_jax.data.formats.source import Source, choose_camera
from semail_jax.data.images import as_frames, require_readable
from semail_jax.errors import UserError

FORMAT = "vd4rl_hdf5"
FIRST, MIDDLE, LAST = range(3)  # the values of step_type


def survey(path: Path, file: Any, camera: str | None) -> Source:
    camera = choose_camera(path, hdf5.array_shapes(file), camera)
    return Source(path, FORMAT, camera, len(file[camera]))


def read(sources: Sequence[Source]) -> Iterator[tuple[Path, Episode]]:
    for source in sources:
        with hdf5.opened(source.path) as file:
            yield from _episodes(source.path, file, file[source.camera])


def _episodes(path: Path, file: Any, images: Any) -> Iterator[tuple[Path, Episode]]:
    stored = {key: file[key] for key in BESIDE_IMAGE if key in file} | {"action": file["action"]}
    require_equal_rows(path, stored | {"image": images, "step_type": file["step_type"]})
    step_type = file["step_type"][:].reshape(len(images))
    if not len(step_type) or not np.isin(step_type, (FIRST, MIDDLE, LAST)).all():
        raise UserError(f"{path}: step_type is empty, or has values other than 0, 1 and 2.")
    arrays = {key: array[:] for key, array in stored.items()}
    for number, rows in enumerate(episode_rows(path, step_type == FIRST, step_type == LAST)):
        name, part = path / f"episode_{number}", {key: arrays[key][rows] for key in arrays}
        require_readable(name, (len(part["action"]), *images.shape[1:]))
        part |= {"image": as_frames(name, images[rows]), "action": after_reset(part["action"][1:])}
        yield name, as_episode(name, part)
