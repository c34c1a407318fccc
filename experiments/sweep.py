"""Runs every combination of tasks, methods and seeds. The flags of launch apply to each run."""

import contextlib
import dataclasses
import functools
import math
import shlex
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import jax
from absl import flags
from rich.console import Console
from rich.live import Live

from experiments import command, launch
from semail_jax import UserError
from semail_jax.sweeps.grid import Grid, read_grid
from semail_jax.sweeps.jobs import Scheduler
from semail_jax.sweeps.local import run_locally
from semail_jax.sweeps.slurm import make_executor, run_on_slurm
from semail_jax.sweeps.status import Status
from semail_jax.sweeps.sweep import Sweep
from semail_jax.sweeps.workers import choose_workers

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("sweeps").glob("*.toml"))}

AXES = [
    flags.DEFINE_list("tasks", None, "A comma list."),
    flags.DEFINE_list("methods", None, "A comma list. Default: semail."),
    flags.DEFINE_list("seeds", None, "A comma list. Default: 0."),
]
FILE = flags.DEFINE_string("file", None, f"A TOML file, or one of: {', '.join(SHIPPED)}.")
DRY_RUN = flags.DEFINE_bool("dry_run", False, "Check everything, and only print the commands.")
RUNS_PER_GPU = flags.DEFINE_integer("runs_per_gpu", None, "Default: 1.", lower_bound=1)
CPU_WORKERS = flags.DEFINE_integer("cpu_workers", None, "Runs at once, on no GPU.", lower_bound=1)
SLURM = flags.DEFINE_bool("slurm", False, "Submit the runs to Slurm, and wait for them.")
SLURM_MINUTES = flags.DEFINE_integer("slurm_minutes", 240, "Before a requeue.", lower_bound=15)
SBATCH = flags.DEFINE_multi_string("sbatch", [], "An sbatch option, such as partition=gpu.")
flags.adopt_module_key_flags(launch)
flags.FLAGS["logdir"].help = "It holds the runs. Default: runs/<file's name>, or runs/sweep."


def sweep(settings: dict[str, str]) -> dict[str, Any]:
    jax.config.update("jax_platforms", "cpu")  # for this process: the GPUs belong to the runs
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the runs end with it
    logdir = Path(launch.LOGDIR.value or f"runs/{Path(FILE.value or 'sweep').stem}")
    plan = Sweep(_grid(settings).points(), logdir, _launcher())
    scheduler, where = _scheduler(plan.logs)

    console = Console(stderr=True)
    say = functools.partial(console.out, highlight=False)
    say(f"{plan.summary()['skipped']} already finished, {len(plan.jobs)} to run on {where}.")
    if DRY_RUN.value:
        for job in plan.jobs:
            print(shlex.join(job.command))
    elif plan.jobs:
        say(f"Their output goes to {plan.logs}.")
        status = Status(plan)
        live = Live(
            console=console, get_renderable=status.table, refresh_per_second=1, transient=True
        )
        with live, contextlib.closing(plan.run(scheduler)) as events:
            for event in events:
                say(status.note(event))
    return plan.summary()


def _grid(settings: dict[str, str]) -> Grid:
    grid = Grid()
    if FILE.value is not None:
        path = SHIPPED.get(FILE.value, Path(FILE.value).expanduser())
        if not path.is_file():
            raise UserError(f"No sweep file at {FILE.value!r}. {flags.FLAGS['file'].help}")
        grid = read_grid(path)
    given = [launch.TASK, launch.METHOD, launch.PRESET, *launch.SETTINGS]
    settings |= {flag.name: str(flag.value) for flag in given if flag.present}
    axes: dict[str, Any] = {flag.name: flag.value for flag in AXES if flag.present}
    for flag in AXES:  # --task=x stands for --tasks=x
        if not flag.present and (single := flag.name.removesuffix("s")) in settings:
            axes[flag.name] = [settings.pop(single)]
    return dataclasses.replace(grid, **axes, settings={**grid.settings, **settings})


def _launcher() -> list[str]:
    minutes = launch.MINUTES.value
    if not minutes > 0:
        raise UserError(f"--minutes must be above zero, not {minutes}.")
    limit = [f"--minutes={minutes}"] if minutes < math.inf else []
    return [sys.executable, "-m", launch.__name__, *limit]


def _scheduler(logs: Path) -> tuple[Scheduler, str]:
    if sum(bool(flag.value) for flag in (RUNS_PER_GPU, CPU_WORKERS, SLURM)) > 1:
        raise UserError("Choose one of --runs_per_gpu, --cpu_workers and --slurm.")
    if SLURM.value:
        executor = make_executor(logs / "slurm", SLURM_MINUTES.value, SBATCH.value)
        return functools.partial(run_on_slurm, executor=executor), "Slurm"
    if SLURM_MINUTES.present or SBATCH.present:
        raise UserError("--slurm_minutes and --sbatch apply only with --slurm.")
    workers = choose_workers(RUNS_PER_GPU.value, CPU_WORKERS.value)
    places = Counter(worker.name for worker in workers)
    where = ", ".join(f"{name} ({count} at a time)" for name, count in places.items())
    return functools.partial(run_locally, workers=workers), where


if __name__ == "__main__":
    command.run(sweep, takes_settings=True, has_failed=lambda summary: summary["failed"] > 0)
