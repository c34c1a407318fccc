"""Minari datasets, read by their own library: T + 1 observations, and T actions taken from them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semail_jax.data.episode import Episode, as_episode
from semail_jax.data.files import naming_unreadable
from semail_jax.data.formats.alignment import from_steps
from semail_jax.data.formats.source import Source, choose_camera
from semail_jax.data.images import as_frames, require_readable
from semail_jax.errors import UserError

FORMAT = "minari"
KIND = "a Minari dataset"
TABLE_SUFFIXES = (".arrow", ".parquet")


def data_folder(file: Path) -> Path | None:
    """The folder of the dataset that stores episodes in `file`, if it is named as Minari would."""
    if file.name == "main_data.hdf5":
        return file.parent
    return file.parent.parent if file.suffix in TABLE_SUFFIXES else None


def survey(folder: Path, camera: str | None) -> Source:
    with naming_unreadable(folder, KIND):
        storage = _storage(folder)
        if not storage.total_episodes:
            raise UserError(f"{folder} has no episodes.")
        episodes = storage.get_episode_metadata(range(storage.total_episodes))
        rows = [int(episode["total_steps"]) + 1 for episode in episodes]
        spaces = _leaves(storage.observation_space)
        shapes = {name: (max(rows), *(space.shape or ())) for name, space in spaces.items()}
    camera = choose_camera(folder, shapes, camera)
    require_readable(folder, shapes[camera])
    return Source(folder, FORMAT, camera, sum(rows))


def read(sources: Sequence[Source]) -> Iterator[tuple[Path, Episode]]:
    for source in sources:
        with naming_unreadable(source.path, KIND):
            storage = _storage(source.path)
            for steps in storage.get_episodes(range(storage.total_episodes)):
                name = source.path / f"episode_{steps['id']}"
                yield name, _episode(name, steps, source.camera)


def _storage(folder: Path) -> Any:
    from minari.dataset.minari_storage import MinariStorage  # only these datasets need it

    # To fill in a missing space, Minari would import and run whatever the dataset names.
    if not {"observation_space", "action_space"} <= set(MinariStorage.read_raw_metadata(folder)):
        raise UserError(f"{folder}: metadata.json must state observation_space and action_space.")
    return MinariStorage.read(folder)


def _episode(name: Path, steps: dict[str, Any], camera: str) -> Episode:
    if not isinstance(steps["actions"], np.ndarray):
        raise UserError(f"{name}: actions are not one array (steps, action size).")
    image = as_frames(name, _leaves(steps["observations"])[camera])
    ended = bool(steps["terminations"][-1:].any())
    return as_episode(name, from_steps(name, image, steps["actions"], steps["rewards"], ended))


def _leaves(nest: Any, name: str = "") -> dict[str, Any]:
    """The arrays of an observation, or their spaces, under names such as `pixels/front`."""
    if isinstance(nest, Sequence) and not isinstance(nest, list):  # a list is a leaf of text
        nest = dict(enumerate(nest))
    if not isinstance(nest, Mapping):
        return {name.removeprefix("/") or "observations": nest}
    return {k: leaf for key in nest for k, leaf in _leaves(nest[key], f"{name}/{key}").items()}
