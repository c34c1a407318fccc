"""Whole sweeps, with a small program in place of `launch`."""

import functools
import json
import os
import shlex
import subprocess
import sys

import pytest
from rich.console import Console

from semail_jax import UserError
from semail_jax.analysis.runs import find_runs
from semail_jax.sweeps.grid import Grid
from semail_jax.sweeps.jobs import Started
from semail_jax.sweeps.local import run_locally
from semail_jax.sweeps.status import Status
from semail_jax.sweeps.sweep import Sweep
from semail_jax.sweeps.workers import choose_workers

# Takes at most 200 steps a call. Seed 13 fails while a file named `jinx` is in the sweep.
LAUNCH = """
import json, pathlib, sys
flags = dict(word[2:].split("=", 1) for word in sys.argv if word.startswith("--"))
run = pathlib.Path(flags["logdir"])
if flags["seed"] == "13" and (run.parent / "jinx").exists():
    sys.exit("Error: unlucky.")
run.mkdir(exist_ok=True)
plan = json.loads((run.parent / "logs" / f"{run.name}.plan.json").read_text())
(run / "config.json").write_text(json.dumps(plan | {"format_version": 1}))
result = run / "result.json"
done = json.loads(result.read_text())["env_steps"] if result.exists() else 0
result.write_text(json.dumps({"env_steps": done + 200, "return_mean": 42}))
(run / "metrics.jsonl").write_text(json.dumps({"env_steps": done + 200}) + "\\n")
"""
# The command, with that program where it would start `launch`. It fails if it opens a GPU.
COMMAND = """
import runpy, sys
sys.executable = sys.argv.pop(1)
try:
    runpy.run_module("experiments", run_name="__main__", alter_sys=True)
finally:
    assert sys.modules["jax"].default_backend() == "cpu"
"""
SCHEDULER = functools.partial(run_locally, workers=choose_workers(cpu_workers=2))


def sweep(logdir, seeds=(0,), **settings):
    grid = Grid(["hopper_hop"], seeds=seeds, settings={"steps": 200, "videos": "none"} | settings)
    return Sweep(grid.points(), logdir, [sys.executable, "-c", LAUNCH])


def outcome(sweep):
    list(sweep.run(SCHEDULER))
    return {name: count for name, count in sweep.summary().items() if count and name != "logdir"}


def test_rerunning_skips_finished_runs_and_resumes_the_rest(tmp_path):
    (tmp_path / "jinx").touch()
    assert outcome(sweep(tmp_path, (13, 0))) == {"runs": 2, "finished": 1, "failed": 1}
    assert [run.error for run in find_runs(tmp_path)] == [None, "Error: unlucky."]
    (tmp_path / "jinx").unlink()
    assert outcome(sweep(tmp_path, (13, 0))) == {"runs": 2, "skipped": 1, "finished": 2}
    assert outcome(sweep(tmp_path, steps=600)) == {"runs": 1, "unfinished": 1}
    assert outcome(sweep(tmp_path, steps=600)) == {"runs": 1, "finished": 1}


def test_runs_that_never_started_are_missing(tmp_path):
    events = sweep(tmp_path, range(4)).run(SCHEDULER)
    next(events)
    events.close()
    assert [run.state for run in find_runs(tmp_path)][1:] == ["missing"] * 3


def test_a_finished_run_with_other_settings_is_refused_not_skipped(tmp_path):
    outcome(sweep(tmp_path))
    with pytest.raises(UserError, match=r"train\.batch was \d+, now 22"):
        sweep(tmp_path, **{"train.batch": 22})
    with pytest.raises(UserError, match="a single run"):
        sweep(tmp_path / "hopper_hop-semail-fast-0")


def test_checking_writes_nothing(tmp_path):
    assert len(sweep(tmp_path / "new").jobs) == 1
    with pytest.raises(UserError, match="No videos at"):
        sweep(tmp_path / "new", videos=tmp_path / "absent")
    assert not list(tmp_path.iterdir())


def test_status_shows_the_progress_of_a_run(tmp_path):
    plan = sweep(tmp_path, steps=600)
    outcome(plan)
    status, console = Status(plan), Console(width=100, color_system=None)
    status.note(Started(plan.jobs[0].name, "GPU [a]"))
    with console.capture() as screen:
        console.print(status.table())
    _, row, caption = screen.get().splitlines()
    assert row.split() == ["hopper_hop-semail-fast-0", "GPU", "[a]", "━━━━", "200", "42"]
    assert caption.strip() == "0 of 1 ended, 0 failed"


def test_the_command(tmp_path):
    (tmp_path / "jinx").touch()
    (file := tmp_path / "grid.toml").write_text(
        'tasks = ["walker_run"]\nseeds = [13, 2]\n[settings]\npreset = "smoke"\nsteps = 900'
    )
    python = tmp_path / "python"
    launch = shlex.join([sys.executable, "-c", LAUNCH])
    python.write_text(f'#!/bin/sh\necho "$@"\nexec {launch} "$@"\n')
    python.chmod(0o755)
    flags = "--task=finger_spin --steps=200 --videos=none --minutes=5 --config.train.batch=4"
    words = ["sweep", f"--file={file}", f"--logdir={tmp_path}", "--cpu_workers=1", *flags.split()]
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, python, *words],
        env=os.environ | {"JAX_PLATFORMS": "cuda"},
        capture_output=True,
        text=True,
    )

    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert "finger_spin-semail-smoke-13: failed. Error: unlucky." in done.stderr
    summary = json.loads(done.stdout)
    assert (summary["finished"], summary["failed"]) == (1, 1)
    given = (tmp_path / "logs" / "finger_spin-semail-smoke-2.log").read_text().split()
    assert set(given) >= {
        "experiments.launch",
        "--preset=smoke",
        "--minutes=5.0",
        "--config.steps=200",
        "--config.train.batch=4",
    }
