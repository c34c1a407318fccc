"""The built-in background: textured landscapes in parallax, crossed by moving objects."""

import numpy as np

from semail_jax.data.episode import IMAGE_SIZE

CLIPS = 8
FRAMES = 250
LAYERS = 4
OBJECTS = 5
TILE = 256  # layers repeat after this many pixels


def procedural_clips() -> list[np.ndarray]:
    """Always the same clips: they are part of the task, as a folder of videos would be."""
    return [_clip(np.random.default_rng(number)) for number in range(CLIPS)]


def _clip(random: np.random.Generator) -> np.ndarray:
    time = np.arange(FRAMES)
    travel = random.choice([-1, 1]) * (time + 15 * np.sin(time / random.uniform(20, 50)))
    frames = np.zeros((FRAMES, IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)
    rows = np.arange(IMAGE_SIZE)[:, None]
    for layer in range(LAYERS):  # far to near; the farthest fills the picture
        skyline = IMAGE_SIZE * (layer / LAYERS + 0.15 * _noise(random)[0]) if layer else 0
        solid = np.broadcast_to(rows >= skyline, (IMAGE_SIZE, TILE))
        shifts = (travel * 0.4 * (layer + 0.5)).astype(int)
        columns = (shifts[:, None] + np.arange(IMAGE_SIZE)) % TILE
        covered = solid[:, columns].swapaxes(0, 1)[..., None]
        np.copyto(frames, _texture(random)[:, columns].swapaxes(0, 1), where=covered)
    for _ in range(OBJECTS):
        _draw_object(frames, random)
    return frames


def _draw_object(frames: np.ndarray, random: np.random.Generator) -> None:
    """A textured ellipse on a path of its own."""
    phases = np.arange(FRAMES)[:, None] * random.uniform(0.01, 0.06, 2) + random.uniform(0, 7, 2)
    centres = IMAGE_SIZE * (0.5 + 0.6 * np.sin(phases))
    texture, (height, width) = _texture(random), random.integers(3, 10, 2)
    for frame, (row, column) in zip(frames, centres.astype(int), strict=True):
        down, across = np.arange(IMAGE_SIZE) - row, np.arange(IMAGE_SIZE) - column
        ys, xs = np.nonzero((down[:, None] / height) ** 2 + (across / width) ** 2 <= 1)
        frame[ys, xs] = texture[down[ys], across[xs]]


def _texture(random: np.random.Generator) -> np.ndarray:
    colour = random.uniform(0.1, 0.9) + random.uniform(-0.2, 0.2, 3)
    return (255 * np.clip(colour + 0.12 * _noise(random)[..., None], 0, 1)).astype(np.uint8)


def _noise(random: np.random.Generator) -> np.ndarray:
    """Tileable, of unit variance, with the 1/f spectrum of natural pictures."""
    frequency = np.hypot(np.fft.fftfreq(IMAGE_SIZE)[:, None], np.fft.rfftfreq(TILE))
    spectrum = np.fft.rfft2(random.normal(size=(IMAGE_SIZE, TILE))) / (frequency + 0.01) ** 1.5
    noise = np.fft.irfft2(spectrum)
    return (noise - noise.mean()) / noise.std()
