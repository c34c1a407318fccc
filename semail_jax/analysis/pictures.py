"""The pictures that a run leaves in its media folder."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from semail_jax.agents.base import Separation

ZOOM = 2
COLUMNS = 8
LABEL_WIDTH = 90
LABEL_HEIGHT = 18
GIF_EPISODES = 4
GIF_FRAMES = 200
GIF_MILLISECONDS = 40


def separation_picture(frames: np.ndarray, separation: Separation) -> Image.Image:
    """One row for the observation and one for each part, at the last frame of some windows."""
    windows = np.linspace(0, len(frames) - 1, COLUMNS).astype(int)
    parts = _parts(frames, separation)
    rows = {label: np.hstack(list(part[windows, -1])) for label, part in parts.items()}
    grid = _zoomed(np.vstack(list(rows.values())))
    picture = Image.new("RGB", (LABEL_WIDTH + grid.width, grid.height), "white")
    picture.paste(grid, (LABEL_WIDTH, 0))
    for index, label in enumerate(rows):
        middle = (index + 0.5) * grid.height / len(rows)
        ImageDraw.Draw(picture).text((6, middle), label, "black", anchor="lm")
    return picture


def save_rollout_gif(path: Path, images: np.ndarray) -> None:
    """The start of a few [episodes, time, height, width, 3] rollouts, side by side."""
    strips = np.concatenate(list(images[:GIF_EPISODES, :GIF_FRAMES]), axis=2)
    _save_gif(path, map(_zoomed, strips), GIF_MILLISECONDS)


def save_separation_gif(path: Path, frames: np.ndarray, separation: Separation) -> None:
    """The first window's decoded frames, with its parts side by side."""
    parts = _parts(frames, separation)

    def labelled(strip: np.ndarray) -> Image.Image:
        picture = ImageOps.expand(_zoomed(strip), (0, LABEL_HEIGHT, 0, 0), "white")
        for index, label in enumerate(parts):
            middle = (index + 0.5) * picture.width / len(parts), LABEL_HEIGHT / 2
            ImageDraw.Draw(picture).text(middle, label, "black", anchor="mm")
        return picture

    strips = np.concatenate([part[0] for part in parts.values()], axis=2)
    _save_gif(path, map(labelled, strips), GIF_MILLISECONDS * (int(separation.times[0]) + 1))


def _parts(frames: np.ndarray, separation: Separation) -> dict[str, np.ndarray]:
    parts = {
        "observation": frames / 255,
        "reconstruction": separation.reconstruction,
        "task part": separation.task_part,
        "mask": separation.mask,
        "background": separation.background,
    }
    return {
        label: np.rint(255 * np.broadcast_to(part, frames.shape)).astype(np.uint8)
        for label, part in parts.items()
        if part is not None
    }


def _save_gif(path: Path, pictures: Iterable[Image.Image], milliseconds: int) -> None:
    first, *rest = (picture.quantize(method=Image.Quantize.FASTOCTREE) for picture in pictures)
    first.save(path, save_all=True, append_images=rest, duration=milliseconds, loop=0)


def _zoomed(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.repeat(ZOOM, 0).repeat(ZOOM, 1))
