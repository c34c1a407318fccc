"""The pictures that a run leaves in its media folder."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from semail_jax.agents.base import Separation

ZOOM = 2
COLUMNS = 8
LABEL_WIDTH = 90
GIF_EPISODES = 4
GIF_FRAMES = 200
GIF_MILLISECONDS = 40


def separation_picture(frames: np.ndarray, separation: Separation) -> Image.Image:
    """One row for the observation and one for each part, at the last frame of some windows."""
    parts = {
        "observation": frames / 255,
        "reconstruction": separation.reconstruction,
        "task part": separation.task_part,
        "mask": separation.mask,
        "background": separation.background,
    }
    windows = np.linspace(0, len(frames) - 1, COLUMNS).astype(int)
    rows = {
        label: np.hstack(list(np.broadcast_to(part, frames.shape)[windows, -1]))
        for label, part in parts.items()
        if part is not None
    }
    grid = _zoomed(np.rint(255 * np.vstack(list(rows.values()))).astype(np.uint8))
    picture = Image.new("RGB", (LABEL_WIDTH + grid.width, grid.height), "white")
    picture.paste(grid, (LABEL_WIDTH, 0))
    for index, label in enumerate(rows):
        middle = (index + 0.5) * grid.height / len(rows)
        ImageDraw.Draw(picture).text((6, middle), label, "black", anchor="lm")
    return picture


def save_rollout_gif(path: Path, images: np.ndarray) -> None:
    """The start of a few [episodes, time, height, width, 3] rollouts, side by side."""
    strips = np.concatenate(list(images[:GIF_EPISODES, :GIF_FRAMES]), axis=2)
    first, *rest = (_zoomed(strip).quantize(method=Image.Quantize.FASTOCTREE) for strip in strips)
    first.save(path, save_all=True, append_images=rest, duration=GIF_MILLISECONDS, loop=0)


def _zoomed(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.repeat(ZOOM, 0).repeat(ZOOM, 1))
