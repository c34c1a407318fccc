"""Turns images, however they were stored, into uint8 [rows, size, size, 3]."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.errors import UserError

Shape = tuple[int, ...]

VALUE_LIMIT = 4 * 10**9  # in images that are read at once, at their stored size


def is_colour_video(shape: Shape) -> bool:
    """Whether the shape is rows of RGB frames or of stacks of them, channels first or last."""
    if len(shape) not in (4, 5):
        return False
    channels, *sides = sorted(shape[-3:])
    return channels in (shape[-3], shape[-1]) and 0 < channels < min(sides) and channels % 3 == 0


def require_readable(name: Path, shape: Shape) -> None:
    if not shape[0]:
        raise UserError(f"{name} has no frames.")
    if math.prod(shape) > VALUE_LIMIT:
        raise UserError(
            f"{name}: images of shape {shape} are past the limit of {VALUE_LIMIT:,} values. "
            "Save them smaller, or in shorter episodes."
        )


def as_frames(name: Path, images: np.ndarray) -> np.ndarray:
    """Of a stack, keeps the last frame, which is the newest."""
    if images.ndim == 5:
        images = images[:, -1]
    if images.shape[1] < images.shape[3]:
        images = np.moveaxis(images, 1, 3)
    images = _as_bytes(name, images[..., -3:])
    if images.shape[1:3] == (IMAGE_SIZE, IMAGE_SIZE):
        return np.ascontiguousarray(images)
    return np.stack([squeezed(Image.fromarray(image)) for image in images])


def squeezed(picture: Image.Image) -> np.ndarray:
    """The whole picture in the square, each pixel the mean of the area that it covers."""
    size = (IMAGE_SIZE, IMAGE_SIZE)
    return np.asarray(picture.convert("RGB").resize(size, Image.Resampling.BOX))


def _as_bytes(name: Path, images: np.ndarray) -> np.ndarray:
    if images.dtype == np.uint8:
        return images
    if images.dtype.kind not in "fiu":
        raise UserError(f"{name}: images are {images.dtype}, not numbers.")
    low, high = float(images.min()), float(images.max())
    # Filters overshoot a little: accept what rounds into range.
    if images.dtype.kind == "f" and low * 255 > -0.5 and high * 255 < 255.5:
        return np.rint(np.multiply(images, 255, dtype=np.float32)).astype(np.uint8)
    if low >= 0 and high <= 255 and np.array_equal(whole := images.astype(np.uint8), images):
        return whole
    raise UserError(
        f"{name}: images are {images.dtype} from {low:g} to {high:g}. "
        "They must be whole numbers in [0, 255], or floats in [0, 1]."
    )
