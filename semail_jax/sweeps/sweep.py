"""A sweep on disk: which of its runs are left, and what became of each."""

import contextlib
import dataclasses
import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semail_jax.analysis.runs import LOGS, Run, State, plan_path
from semail_jax.config import Config, flatten
from semail_jax.errors import UserError
from semail_jax.sweeps.grid import AXES, Point
from semail_jax.sweeps.jobs import Ended, Events, Job, Scheduler
from semail_jax.training.inputs import load_inputs
from semail_jax.training.run_folder import RunFolder


class Sweep:
    def __init__(self, points: Sequence[Point], logdir: Path, launcher: Sequence[str]) -> None:
        """Checks every run's data and folder, and writes nothing. `launcher` starts `launch`."""
        self.path = logdir.expanduser().resolve()
        self.logs = self.path / LOGS
        if self.path.is_file() or (self.path / "config.json").exists():
            raise UserError(f"{self.path} is a file or a single run. Choose another --logdir.")

        digests = functools.cache(lambda config: load_inputs(config).digests())
        self._planned: dict[str, Run] = {}
        for name, asked, _ in points:
            folder = RunFolder(self.path / name)
            config = folder.continued(asked)
            inputs = digests(dataclasses.replace(config, seed=Config.seed))
            if (self.path / name / "config.json").exists():
                folder.require_same_run(config, inputs)
            self._planned[name] = Run(self.path / name, flatten(config), inputs)

        self.jobs = [
            Job(point.name, [*launcher, *self._flags(point)], self.logs / f"{point.name}.log")
            for point in points
            if self.read(point.name).state is not State.FINISHED
        ]

    def read(self, name: str) -> Run:
        """The run as it is now."""
        return dataclasses.replace(self._planned[name])

    def run(self, scheduler: Scheduler) -> Events:
        self.logs.mkdir(parents=True, exist_ok=True)
        for job in self.jobs:
            self._record(job.name, error=None)
        with contextlib.closing(scheduler(self.jobs)) as events:
            for event in events:
                if isinstance(event, Ended):
                    self._record(event.name, event.error)
                yield event

    def summary(self) -> dict[str, Any]:
        states = [self.read(name).state for name in self._planned]
        return {
            "logdir": str(self.path),
            "runs": len(states),
            "skipped": len(states) - len(self.jobs),
            **{state.value: states.count(state) for state in State},
        }

    def _flags(self, point: Point) -> list[str]:
        flags = [
            f"--{name}={value}" if name in (*AXES, "preset") else f"--config.{name}={value}"
            for name, value in point.settings.items()
        ]
        return [*flags, f"--logdir={self.path / point.name}"]

    def _record(self, name: str, error: str | None) -> None:
        run = self._planned[name] = dataclasses.replace(self._planned[name], error=error)
        plan = {"settings": run.settings, "inputs": run.inputs, "error": error}
        partial = self.logs / f"{name}.partial"
        partial.write_text(json.dumps(plan, indent=2) + "\n")
        partial.replace(plan_path(run.path))
