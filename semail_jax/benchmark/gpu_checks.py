"""Every measurement that needs a GPU, in order of importance."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator

from semail_jax.benchmark import agreement, runs, simulation, update
from semail_jax.benchmark.timing import Figures, isolated
from semail_jax.config import Config, override
from semail_jax.presets import make_config
from semail_jax.training.loop import train

TASK = "cheetah_run"
SMALL = {"train.batch": 8, "train.window": 8}  # so that the CPU keeps up
ENVS = 1024


def gpu_checks(
    deadline: float, videos: str | None, rehearse: bool
) -> Iterator[tuple[str, Figures]]:
    paper, large = (
        make_config(TASK, preset="smoke" if rehearse else name, settings={"videos": videos})
        for name in ("paper", "large")
    )

    def apart(function: Callable[..., Figures], *arguments: object) -> Callable[[], Figures]:
        return functools.partial(isolated, functools.partial(function, *arguments))

    # Each has the seconds that must be left for it to start.
    checks: dict[str, tuple[int, Callable[[], Figures]]] = {
        "agreement": (0, lambda: agreement.measure_agreement(override(paper, SMALL))),
        "paper_update": (60, apart(update.measure_update, paper)),
        "paper_update_plain": (60, apart(update.measure_update, override(paper, update.PLAIN))),
        "pixel_steps": (60, apart(simulation.measure_steps, large, ENVS)),
        "paper_run": (150, apart(runs.measure_run, paper)),
        "large_learning": (180, apart(_learn, large, deadline)),
    }
    for name, (needed, check) in checks.items():
        if needed and time.time() + needed > deadline:
            yield name, {"skipped": "out of time"}
            continue
        try:
            yield name, check()
        except Exception as error:  # a GPU's minutes are too scarce to lose the later checks
            yield name, {"error": repr(error)}


def _learn(config: Config, deadline: float) -> Figures:
    with tempfile.TemporaryDirectory() as logdir:
        return train(config, logdir, minutes=(deadline - time.time()) / 60)
