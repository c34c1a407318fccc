"""Reads runs from disk as plain data, so that it also reads those of other versions."""

import dataclasses
import enum
import functools
import json
import os
from pathlib import Path
from typing import Any

from semail_jax.config import EARLIER_SETTINGS, Config, flatten
from semail_jax.errors import UserError

# A sweep describes each of its runs in LOGS/<name>PLAN, before the run has a folder.
LOGS = "logs"
PLAN = ".plan.json"


class State(enum.StrEnum):
    FINISHED = "finished"
    UNFINISHED = "unfinished"
    FAILED = "failed"
    MISSING = "missing"


@dataclasses.dataclass(frozen=True)
class Run:
    """What a folder held when it was first asked. The folder need not exist."""

    path: Path
    settings: dict[str, Any]
    inputs: dict[str, str | None]  # digests of the data that the settings of these names point to
    error: str | None = None  # why a sweep's last attempt failed

    @functools.cached_property
    def result(self) -> dict[str, Any]:
        return _read_object(self.path / "result.json")

    @functools.cached_property
    def cycles(self) -> list[dict[str, Any]]:
        path = self.path / "metrics.jsonl"
        *whole_rows, _ = path.read_bytes().split(b"\n") if path.exists() else [b""]
        return [_parse(row, path) for row in whole_rows if row.strip()]

    @functools.cached_property
    def evaluations(self) -> list[dict[str, Any]]:
        """In order of `env_steps`, with the scores named as in `result.json`."""
        by_step = {
            row["env_steps"]: {name.removeprefix("eval/"): value for name, value in row.items()}
            for row in [*self.cycles, self.result]
            if "eval/return_mean" in row or "return_mean" in row
        }
        return [by_step[step] for step in sorted(by_step)]

    @property
    def state(self) -> State:
        # The result's own `finished` is out of date once a run is given more steps.
        if self.result.get("env_steps", 0) >= self.settings["steps"]:
            return State.FINISHED
        if self.error:
            return State.FAILED
        return State.UNFINISHED if (self.path / "config.json").exists() else State.MISSING

    def final(self, score: str) -> float | None:
        return self.evaluations[-1].get(score) if self.evaluations else None

    def best(self, score: str) -> float | None:
        values = (evaluation.get(score) for evaluation in self.evaluations)
        return max((value for value in values if value is not None), default=None)

    @property
    def minutes(self) -> float | None:
        """Up to the last evaluation. A result times only its invocation, so other cycles add on."""
        if (last_step := self.final("env_steps")) is None:
            return None
        timed_from = self.result.get("resumed_from_step") or 0
        timed_to = self.result.get("env_steps", 0)
        seconds, updates = self.result.get("wall_seconds", 0), 0
        for row in self.cycles:
            if row["env_steps"] <= last_step and not timed_from < row["env_steps"] <= timed_to:
                learning = (row["updates"] - updates) * row["time/seconds_per_update"]
                seconds += row["time/collect_seconds"] + learning
            updates = row["updates"]
        return seconds / 60


def plan_path(run_folder: Path) -> Path:
    return run_folder.parent / LOGS / (run_folder.name + PLAN)


def find_runs(logdir: Path) -> list[Run]:
    """Every run at or below `logdir`, with those that a sweep planned and never started."""
    runs = []
    visited = set()  # a link must not count a run twice
    for folder, children, _ in os.walk(logdir, followlinks=True):
        path = Path(folder)
        is_new = path.resolve() not in visited
        visited.add(path.resolve())
        run = _read_run(path) if is_new else None
        if run:
            runs.append(run)
        if run or not is_new:
            children.clear()
        else:
            planned = {plan.name.removesuffix(PLAN) for plan in (path / LOGS).glob(f"*{PLAN}")}
            runs += filter(None, (_read_run(path / name) for name in planned - set(children)))
            children.sort()
    if not runs:
        raise UserError(f"No runs at {logdir}. Give --logdir a run folder, or a folder of them.")
    return sorted(runs, key=lambda run: run.path)


def _read_run(path: Path) -> Run | None:
    plan = _read_object(plan_path(path))
    stored = _read_object(path / "config.json") or plan
    if not {"settings", "inputs"} <= stored.keys():
        return None
    settings = flatten(Config()) | EARLIER_SETTINGS | stored["settings"]
    return Run(path, settings, stored["inputs"], plan.get("error"))


def _read_object(path: Path) -> dict[str, Any]:
    contents = _parse(path.read_bytes(), path) if path.exists() else None
    return contents if isinstance(contents, dict) else {}


def _parse(text: bytes, source: Path) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise UserError(f"{source} is damaged: {error}. Mend it, or move its folder.") from None
