"""robomimic's HDF5 files: `data/demo_N`, where `actions[t]` is taken from `obs/<camera>[t]`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semail_jax.data.episode import Episode, as_episode, require_equal_rows
from semail_jax.data.formats import hdf5
from semail_jax.data.formats.alignment import from_steps
from semail_jax.data.formats.source import Source, choose_camera
from semail_jax.data.images import as_frames, require_readable
from semail_jax.errors import UserError

FORMAT = "robomimic_hdf5"


def survey(path: Path, file: Any, camera: str | None) -> Source:
    frames = 0
    for name, demo in _demos(path, file):
        # Where the first demonstration has one camera, the others must have that one.
        camera = choose_camera(name, hdf5.array_shapes(demo.get("obs", {})), camera)
        shape = demo["obs"][camera].shape
        require_readable(name, shape)
        frames += shape[0]
    return Source(path, FORMAT, str(camera), frames)


def read(sources: Sequence[Source]) -> Iterator[tuple[Path, Episode]]:
    for source in sources:
        with hdf5.opened(source.path) as file:
            for name, demo in _demos(source.path, file):
                yield name, _episode(name, demo, source.camera)


def _demos(path: Path, file: Any) -> Iterator[tuple[Path, Any]]:
    keys = list(file["data"])
    if not keys or not all(key.removeprefix("demo_").isdecimal() for key in keys):
        raise UserError(f"{path}: data must hold demo_0, demo_1 and so on, and nothing else.")
    for key in sorted(keys, key=lambda key: int(key.removeprefix("demo_"))):
        yield path / key, file["data"][key]


def _episode(name: Path, demo: Any, camera: str) -> Episode:
    stored = {key: demo[key] for key in ("rewards", "dones") if key in demo}
    stored |= {"image": demo["obs"][camera], "actions": demo["actions"]}
    require_equal_rows(name, stored)
    arrays = {key: array[:] for key, array in stored.items()}
    image, action, reward = arrays["image"], arrays["actions"], arrays.get("rewards")
    if f"next_obs/{camera}" in demo:
        image = np.concatenate([image, demo["next_obs"][camera][-1:]])
    else:
        # No image shows what the last action did. Its reward still belongs in the return.
        action = action[:-1]
        if reward is not None:
            reward[-2:-1] += reward[-1]
            reward = reward[:-1]
    ended = "dones" in arrays and bool(arrays["dones"][-1].any())
    return as_episode(name, from_steps(name, as_frames(name, image), action, reward, ended))
