"""Loading demonstrations and video, and saving and restoring checkpoints."""

import contextlib
import itertools
import tempfile
from pathlib import Path

import numpy as np

from semail_jax.agents import make_agent
from semail_jax.benchmark.timing import Figures, seconds_of, timed
from semail_jax.config import Config
from semail_jax.data.demos import load_demos, save_demos
from semail_jax.data.episode import Episode
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.procedural import procedural_clips
from semail_jax.training import checkpoints
from semail_jax.training.learner import Learner
from semail_jax.training.run_folder import RunFolder

EPISODE_ROWS = 501
CLIP_FRAMES = 250
CLIP_ENLARGEMENT = 4  # to 256 x 256


def measure_loading(count: int) -> Figures:
    """This many episodes, and as many H.264 clips, made from the built-in scene."""
    scene = np.concatenate(procedural_clips())
    image = np.resize(scene, (EPISODE_ROWS, *scene.shape[1:]))
    episode = Episode(image, np.zeros((EPISODE_ROWS, 6), np.float32))
    with tempfile.TemporaryDirectory() as demos, tempfile.TemporaryDirectory() as videos:
        save_demos(Path(demos), [episode] * count)
        clip = _encoded(image[:CLIP_FRAMES], Path(videos, "0.mp4"))
        for number in range(1, count):
            Path(videos, f"{number}.mp4").write_bytes(clip)
        return {
            "demos_seconds": timed(lambda: load_demos(demos)).seconds,
            "videos_seconds": timed(lambda: load_background(videos, grey=True)).seconds,
        }


def measure_checkpoint(config: Config) -> Figures:
    agent, steps = make_agent(config), itertools.count(1)
    state = Learner(agent, config).initial_state()
    with (
        tempfile.TemporaryDirectory() as path,
        contextlib.closing(checkpoints.Writer(RunFolder(path))) as writer,
    ):

        def start() -> None:
            writer.save(state, checkpoints.Progress(env_steps=next(steps)))

        def save() -> None:
            start()
            writer.wait()

        figures = {"save_seconds": timed(save).seconds, "blocking_seconds": seconds_of(start)}
        writer.wait()
        restoring = timed(lambda: checkpoints.restore(RunFolder(path), agent))
        return figures | {"restore_seconds": restoring.seconds}


def _encoded(frames: np.ndarray, path: Path) -> bytes:
    import av

    frames = frames.repeat(CLIP_ENLARGEMENT, 1).repeat(CLIP_ENLARGEMENT, 2)
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", rate=30)
        stream.height, stream.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path.read_bytes()
