"""Decodes video files and `.npy` frame stacks into small square frames."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from semail_jax.data.episode import IMAGE_SIZE, naming_unreadable
from semail_jax.data.files import find_files
from semail_jax.errors import UserError

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".gif", ".npy")
FRAME_BUDGET = 50_000  # shared equally between clips; 600 MB in colour
MIN_SIDE = 5  # a narrower "frame" is the channel axis of some other layout


def load_clips(path: str | Path) -> list[np.ndarray]:
    """uint8 [frames, size, size, 3] for each clip, the whole picture squeezed into the square."""
    files = find_files(path, SUFFIXES, "videos")
    if len(files) > FRAME_BUDGET:
        raise UserError(f"{path} holds {len(files)} clips, and the limit is {FRAME_BUDGET}.")
    clips = []
    for file in files:
        frames = _stacked_frames(file) if file.suffix.lower() == ".npy" else _decoded_frames(file)
        clip = list(itertools.islice(frames, FRAME_BUDGET // len(files)))
        if not clip:
            raise UserError(f"{file} has no frames.")
        clips.append(np.stack(clip))
    return clips


def _decoded_frames(file: Path) -> Iterator[np.ndarray]:
    import av  # only video files need it

    try:
        with av.open(file.resolve()) as container:
            if not container.streams.video:
                raise UserError(f"{file} has no video stream.")
            for frame in container.decode(video=0):
                small = frame.reformat(IMAGE_SIZE, IMAGE_SIZE, "rgb24", interpolation="AREA")
                # Phones store upright video on its side, with the turn as metadata.
                yield np.rot90(small.to_ndarray(), round(frame.rotation / 90))
    except av.FFmpegError as error:
        raise UserError(f"{file} cannot be decoded as video: {error.strerror}.") from error


def _stacked_frames(file: Path) -> Iterator[np.ndarray]:
    with naming_unreadable(file):
        stack: np.ndarray = np.lib.format.open_memmap(file, mode="r")
    if stack.ndim == 4 and stack.shape[-1] == 1:
        stack = stack[..., 0]
    is_stack = stack.ndim >= 3 and stack.shape[3:] in ((), (3,))
    if stack.dtype != np.uint8 or not is_stack or min(stack.shape[1:3]) < MIN_SIDE:
        raise UserError(
            f"{file} is {stack.dtype} {stack.shape}, "
            "not uint8 (frames, height, width) or (frames, height, width, 3)."
        )
    for frame in stack:
        picture = Image.fromarray(frame).convert("RGB")
        yield np.asarray(picture.resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BOX))
