"""The frames that play behind a task."""

import numpy as np

from semail_jax.data.video import load_clips
from semail_jax.envs.procedural import procedural_clips

NO_VIDEO = "none"
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def load_background(videos: str | None, grey: bool, fused: bool = False) -> np.ndarray | None:
    """All clips end to end, as uint8 [frames, size, size, 1 or 3].

    `videos` is a file, a folder, None for the built-in scene, or "none" for the model's own sky.
    `fused` rounds greys as some earlier runs did: a few pixels then differ by one level.
    """
    if videos == NO_VIDEO:
        return None
    clips = procedural_clips() if videos is None else load_clips(videos)
    if grey:
        # A frame at a time: a long clip in floats would take gigabytes.
        return np.stack([_grey(frame, fused) for clip in clips for frame in clip])
    return np.concatenate(clips)


def _grey(frame: np.ndarray, fused: bool) -> np.ndarray:
    """A matrix product would round by the processor, and a run could not resume on another."""
    total = np.zeros(frame.shape[:2], np.float32)
    for channel, weight in enumerate(LUMA.astype(np.float64) if fused else LUMA):
        total = (total + frame[..., channel] * weight).astype(np.float32)
    return np.rint(total).astype(np.uint8)[..., None]
