"""The figures that `launch` and `evaluate` report."""

import time
from pathlib import Path
from typing import Any

from semail_jax.agents import make_agent
from semail_jax.config import Config, override
from semail_jax.envs.backgrounds import load_background
from semail_jax.presets.consistency import require_simulator_fits
from semail_jax.training import checkpoints
from semail_jax.training.checkpoints import Progress
from semail_jax.training.evaluation import Evaluator
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.simulators import make_collector


def run_result(
    config: Config,
    progress: Progress,
    resumed_step: int,
    seconds: float,
    scores: dict[str, float | None],
) -> dict[str, Any]:
    return {
        "task": config.task,
        "method": config.method,
        "preset": config.preset,
        "seed": config.seed,
        "finished": progress.env_steps >= config.steps,
        "resumed_from_step": resumed_step or None,
        "env_steps": progress.env_steps,
        "updates": progress.updates,
        "wall_seconds": round(seconds, 1),
        **scores,
    }


def evaluate(
    logdir: str | Path,
    episodes: int | None = None,
    seed: int | None = None,
    videos: str | None = None,
    simulator: str | None = None,
) -> dict[str, Any]:
    """Scores a run's newest checkpoint, and changes nothing in its folder.

    Whatever is left out is the run's own, so that the defaults reproduce `result.json`.
    """
    started = time.monotonic()
    folder = RunFolder(logdir)
    config = folder.read_config()
    given = {"train.evaluation_episodes": episodes, "seed": seed, "videos": videos}
    asked = override(config, {name: value for name, value in given.items() if value is not None})
    require_simulator_fits(asked)
    background = (
        folder.read_background()
        if videos is None
        else load_background(videos, config.env.grey_video)
    )

    agent = make_agent(config)
    collector = make_collector(config, agent, simulator)
    state, progress = checkpoints.restore_trained(folder, agent)
    evaluator = Evaluator(
        collector, agent, config.train.window, asked.train.evaluation_episodes, asked.seed
    )
    scores = evaluator(state, background).scores
    return run_result(config, progress, progress.env_steps, time.monotonic() - started, scores)
