"""Clips stored as numbered pictures, as in DAVIS."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.files import naming_unreadable, with_suffix
from semail_jax.data.images import squeezed
from semail_jax.errors import UserError

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
NUMBER = re.compile(r"\d+")


def find_sequences(files: Sequence[Path]) -> list[list[Path]]:
    """Pictures in one folder whose names differ only in numbers, in the order of those."""
    pictures = [file for file in with_suffix(files, SUFFIXES) if NUMBER.search(file.stem)]
    # DAVIS keeps segmentation masks, numbered alike, in folders beside this one.
    pictures = [file for file in pictures if "JPEGImages" in file.parts] or pictures
    sequences: dict[tuple[str, ...], dict[tuple[int, ...], Path]] = defaultdict(dict)
    for file in pictures:
        sequence = sequences[*file.parts[:-1], NUMBER.sub("#", file.stem.lower())]
        twin = sequence.setdefault(tuple(map(int, NUMBER.findall(file.stem))), file)
        if twin is not file:
            raise UserError(f"{twin} and {file.name} have the same frame number. Remove one.")
    return [[sequence[number] for number in sorted(sequence)] for sequence in sequences.values()]


def pictured_frames(sequence: Sequence[Path]) -> Iterator[np.ndarray]:
    for file in sequence:
        with naming_unreadable(file, "a picture"), Image.open(file) as picture:
            if picture.mode.startswith(("I", "F")):  # Pillow would clip these to white
                raise UserError(f"{file} has more than 8 bits a pixel in one channel.")
            picture.draft("RGB", (2 * IMAGE_SIZE, 2 * IMAGE_SIZE))  # a JPEG decodes faster small
            frame = squeezed(ImageOps.exif_transpose(picture))
        yield frame
