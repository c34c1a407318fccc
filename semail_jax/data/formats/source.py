"""What the headers of a demonstration file say, before any pixel is read."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from semail_jax.data.images import Shape, is_colour_video
from semail_jax.errors import UserError


class Source(NamedTuple):
    path: Path
    format: str
    camera: str  # the name of the images to read
    frames: int


def choose_camera(path: Path, shapes: Mapping[str, Shape], camera: str | None) -> str:
    """The name, among those of a file's arrays, of the images to learn from."""
    cameras = [name for name, shape in shapes.items() if is_colour_video(shape)]
    if not cameras:
        held = ", ".join(f"{name} {shape}" for name, shape in shapes.items()) or "nothing"
        raise UserError(f"{path} has no images in colour (rows, height, width, 3). It has {held}.")
    if camera in cameras:
        return str(camera)
    if camera is None and len(cameras) == 1:
        return cameras[0]
    problem = "several cameras" if camera is None else f"no camera {camera!r}"
    raise UserError(
        f"{path} has {problem}. Set --config.demo_camera to one of: {', '.join(cameras)}."
    )
