"""Decodes video files, `.npy` frame stacks and numbered pictures into small square frames."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.files import (
    first_of,
    list_files,
    naming_unreadable,
    report_unused,
    with_suffix,
)
from semail_jax.data.frame_folders import find_sequences, pictured_frames
from semail_jax.data.images import squeezed
from semail_jax.errors import UserError

logger = logging.getLogger(__name__)

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".gif", ".npy")
FRAME_BUDGET = 50_000  # shared equally between clips; 600 MB in colour
MIN_SIDE = 5  # a narrower "frame" is the channel axis of some other layout
END_TOLERANCE = 0.5  # seconds by which a whole file may fall short of its stated length


def load_clips(path: str | Path) -> list[np.ndarray]:
    """uint8 [frames, size, size, 3] for each clip, the whole picture squeezed into the square."""
    return list(named_clips(path, FRAME_BUDGET).values())


def named_clips(path: str | Path, budget: int) -> dict[Path, np.ndarray]:
    streams = _find_streams(path)
    if len(streams) > budget:
        raise UserError(f"{path} holds {len(streams)} clips, and the limit is {budget}.")
    share = budget // len(streams)
    clips, cut = {}, []
    while streams:  # dropping a stream closes its file
        file, frames = streams.pop(0)
        clip = list(itertools.islice(frames, share))
        if not clip:
            raise UserError(f"{file} has no frames.")
        if next(frames, None) is not None:
            cut.append(file)
        clips[file] = np.stack(clip)
    if cut:
        logger.warning("Only the first %d frames are used of %s.", share, first_of(cut))
    return clips


def _find_streams(path: str | Path) -> list[tuple[Path, Iterator[np.ndarray]]]:
    """Each clip's first file, and its frames to come."""
    files = list_files(path, "videos")
    videos = files if Path(path).expanduser().is_file() else with_suffix(files, SUFFIXES)
    if videos:  # pictures beside videos tend to be thumbnails, or the same frames again
        report_unused(files, videos, "videos")
        return [
            (
                file,
                _stacked_frames(file) if file.suffix.lower() == ".npy" else _decoded_frames(file),
            )
            for file in videos
        ]
    if sequences := find_sequences(files):
        report_unused(files, list(itertools.chain(*sequences)), "videos")
        return [(sequence[0], pictured_frames(sequence)) for sequence in sequences]
    raise UserError(
        f"No videos in {path}: it has no {', '.join(SUFFIXES)} files and no numbered pictures. "
        "Links to folders are not followed."
    )


def _decoded_frames(file: Path) -> Iterator[np.ndarray]:
    with naming_unreadable(file, "a video"):
        import av  # only video files need it

    try:
        with av.open(file.resolve()) as container:
            if not container.streams.video:
                raise UserError(f"{file} has no video stream.")
            for frame in _frames_to_the_end(file, container):
                small = frame.reformat(IMAGE_SIZE, IMAGE_SIZE, "rgb24", interpolation="AREA")
                # Phones store upright video on its side, with the turn as metadata.
                yield np.rot90(small.to_ndarray(), round(frame.rotation / 90))
    except av.FFmpegError as error:
        raise UserError(f"{file} cannot be decoded as video: {error.strerror}.") from error


def _frames_to_the_end(file: Path, container: Any) -> Iterator[Any]:
    """FFmpeg takes the end of a truncated file for the end of the video."""
    video, seconds, partial = container.streams.video[0], 0.0, False
    for packet in container.demux():  # sound too: some files state only their overall length
        if packet.size:
            partial = packet.is_corrupt
            end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
            seconds = max(seconds, float(end * packet.time_base))
        if packet.stream is video:
            yield from packet.decode()
    stated = video.duration * video.time_base if video.duration else (container.duration or 0) / 1e6
    if partial or seconds < stated - END_TOLERANCE:
        raise UserError(f"{file} is truncated after {seconds:.1f} s. Copy or encode it again.")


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
        yield squeezed(Image.fromarray(frame))
