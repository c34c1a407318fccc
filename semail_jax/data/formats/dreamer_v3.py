"""DreamerV3's replay: for each environment, a chain of chunks that pay no heed to episodes.

A row holds an image, the reward that came with it, and the action then taken from it.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from semail_jax.data.episode import Episode, as_episode, read_arrays
from semail_jax.data.files import first_of, naming_unreadable
from semail_jax.data.formats import dreamer
from semail_jax.data.formats.alignment import after_reset, episode_rows
from semail_jax.data.formats.source import Source
from semail_jax.data.images import Shape

logger = logging.getLogger(__name__)

FORMAT = "dreamerv3_npz"
CHUNK_NAME = re.compile(r"\w+-(?P<id>\w{22})-(?P<successor>\w{22})-(?P<rows>[1-9]\d*)")


def is_chunk(path: Path, shapes: dict[str, Shape]) -> bool:
    if not {"is_first", "action"} <= set(shapes):
        return False
    if CHUNK_NAME.fullmatch(path.stem) or "stepid" in shapes:
        return True
    if not shapes["is_first"] == shapes.get("is_last") == shapes["action"][:1]:
        return False
    # A renamed chunk still has its idle action at an episode's end, and not at its start.
    arrays = read_arrays(path, ("action", "is_first", "is_last"))
    first, last = (arrays["action"][arrays[flag] != 0] for flag in ("is_first", "is_last"))
    return bool(first.any() and len(last) and not last.any())


def survey(path: Path, shapes: dict[str, Shape], camera: str | None) -> Source:
    source = dreamer.survey(path, shapes, camera)._replace(format=FORMAT)
    # The 2023 release saves a chunk's whole buffer. Only the name says how much of it is filled.
    name = CHUNK_NAME.fullmatch(path.stem)
    return source._replace(frames=min(source.frames, int(name["rows"]))) if name else source


def read(sources: Sequence[Source]) -> Iterator[tuple[Path, Episode]]:
    for chain in _chains(sources):
        path, chunks = chain[0].path, []
        for source in chain:
            with naming_unreadable(source.path):
                chunks.append(dreamer.read_rows(source))
        with naming_unreadable(path, "the start of a chain of like chunks"):
            arrays = {key: np.concatenate([c.pop(key) for c in chunks]) for key in list(chunks[0])}
            yield from _episodes(path, arrays)


def _episodes(path: Path, arrays: dict[str, np.ndarray]) -> Iterator[tuple[Path, Episode]]:
    # The replay keeps the policy's raw sample, and the environment clips it.
    raw = arrays["action"]
    arrays["action"] = np.where(np.isfinite(raw), raw.clip(-1, 1), raw)
    for number, rows in enumerate(episode_rows(path, arrays["is_first"], arrays.get("is_last"))):
        name, part = path / f"episode_{number}", {key: arrays[key][rows] for key in arrays}
        yield name, as_episode(name, part | {"action": after_reset(part["action"][:-1])})


def _chains(sources: Sequence[Source]) -> Iterator[list[Source]]:
    """Each chunk once, after the one that names it as its successor."""
    # The 2023 release saves a chunk anew as it grows, so the fullest copy has the last word.
    chunks = {_link(source, "id"): source for source in sorted(sources, key=lambda s: s.frames)}
    if copies := sorted({source.path for source in sources} - {c.path for c in chunks.values()}):
        logger.warning("Not read, as a later copy holds the same rows: %s.", first_of(copies))
    successors = {_link(source, "successor") for source in chunks.values()}
    for link in sorted(chunks, key=lambda link: (link in successors, chunks[link].path)):
        chain = []
        while link in chunks:
            chain.append(chunks.pop(link))
            link = _link(chain[-1], "successor")
        if chain:
            yield chain


def _link(source: Source, role: str) -> Path:
    """Identifies a chunk within its folder. A renamed one is linked to no other."""
    name = CHUNK_NAME.fullmatch(source.path.stem)
    return source.path.parent / name[role] if name else source.path / role
