"""A whole run: train within the budget, evaluate, and write the result."""

import contextlib
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
from tqdm import tqdm

from semail_jax.config import Config
from semail_jax.envs.env import make_env
from semail_jax.envs.tasks import runs_on_host
from semail_jax.errors import UserError
from semail_jax.presets import Family, family_of
from semail_jax.training import checkpoints, devices
from semail_jax.training.evaluation import Evaluator
from semail_jax.training.inputs import load_inputs
from semail_jax.training.journal import Journal
from semail_jax.training.result import run_result
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.shards import ShardedReplay
from semail_jax.training.signals import stop_deferred
from semail_jax.training.trainer import Trainer

TIME_MARGIN = 1.3  # on the last cycle's and evaluation's durations, when planning to stop
BAR = "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} steps [{elapsed}<{remaining}{postfix}]"


def train(
    config: Config, logdir: str | Path, minutes: float = math.inf, progress_bar: bool = False
) -> dict[str, Any]:
    """Trains in `logdir`, or resumes there, and returns what it writes to `result.json`.

    Stops between cycles once another, and the final evaluation, would not fit in `minutes`.
    """
    started = time.monotonic()
    if not minutes > 0:
        raise UserError(f"--minutes must be above zero, not {minutes}.")
    folder = RunFolder(logdir)
    config = folder.continued(config)
    _require_fits(config)
    inputs = load_inputs(config)

    with contextlib.ExitStack() as stack:
        # `pmap` keeps its programs for good. On a CPU each takes thousands of memory maps, and a
        # process that runs out of those aborts.
        stack.callback(jax.clear_caches)
        if devices.is_first_host():
            stack.enter_context(folder.claim(config, inputs.digests()))
            folder.write_background(inputs.background)
        devices.wait_for_hosts()
        folder.require_same_run(config, inputs.digests())  # on the other hosts too
        devices.announce()
        trainer = Trainer(config, inputs, folder)
        resumed_step = trainer.progress.env_steps
        saver = stack.enter_context(contextlib.closing(checkpoints.Writer(folder, resumed_step)))
        journal = stack.enter_context(contextlib.closing(Journal(folder, resumed_step)))
        bar = stack.enter_context(_progress_bar(resumed_step, config.steps, progress_bar))
        settings = config.train
        evaluator = Evaluator(
            trainer.collector,
            trainer.agent,
            settings.window,
            settings.evaluation_episodes,
            config.seed,
        )

        def evaluate() -> dict[str, float | None]:
            evaluation = evaluator(trainer.state, inputs.background)
            journal.show(trainer.progress.env_steps, evaluation)
            return evaluation.scores

        def cycle() -> dict[str, float | None] | None:
            """Returns the scores, if this cycle ends with an evaluation."""
            with _timed(seconds, "cycle"):
                row: dict[str, Any] = trainer.cycle(
                    lambda steps: bar.update(min(steps, config.steps - bar.n))
                )
            bar.n = min(trainer.progress.env_steps, config.steps)  # episodes may end early
            bar.set_postfix_str(f"return {row['train/return']:.0f}")
            scores = None
            if (trainer.progress.cycles - 1) % settings.cycles_per_evaluation == 0:
                with _timed(seconds, "evaluation"):
                    scores = evaluate()
                row |= {f"eval/{name}": value for name, value in scores.items()}
            journal.record(trainer.progress.env_steps, row)
            if (trainer.progress.cycles - 1) % settings.cycles_per_checkpoint == 0:
                saver.save(trainer.state, trainer.progress)
            return scores

        def save() -> None:
            saver.save(trainer.state, trainer.progress)
            saver.wait()

        scores = None
        seconds: dict[str, float] = {}
        while trainer.progress.env_steps < config.steps:
            with stop_deferred(save):
                scores = cycle()
            # A first evaluation also compiles and plays the references: allow a cycle for it.
            needed = seconds["cycle"] + seconds.get("evaluation", seconds["cycle"])
            late = time.monotonic() - started + TIME_MARGIN * needed > 60 * minutes
            if devices.from_each_host(late).any():
                break

        save()
        scores = scores or evaluate()
        result = run_result(
            config, trainer.progress, resumed_step, time.monotonic() - started, scores
        )
        if devices.is_first_host():
            folder.write_result(result)
    return result


def _require_fits(config: Config) -> None:
    shared = ["envs", "batch"]
    if family_of(config.method) is Family.THIRD_PERSON:
        shared += ["prefill_episodes", "episodes_per_cycle"]
    for name in shared:
        devices.require_divisible(f"train.{name}", getattr(config.train, name))
    if not runs_on_host(config.task):
        make_env(config.task)  # refuses what it cannot simulate or draw
    ShardedReplay(config).require_room()


def _progress_bar(done: int, steps: int, shown: bool) -> tqdm:
    return tqdm(
        initial=done,
        total=steps,
        disable=not shown,
        unit_scale=True,
        mininterval=2,
        smoothing=0.05,
        bar_format=BAR,
    )


@contextlib.contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    seconds[name] = time.monotonic() - started
