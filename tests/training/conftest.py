"""One run of the smoke preset, on the two devices of this process, that many tests look at."""

import gc
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from jax import monitoring
from jax.extend import backend

from semail_jax import make_config, train

TASK = "inverted_pendulum"  # the quickest to compile
SETTINGS = {"demo_domain": "default", "steps": 640}


@pytest.fixture(scope="session")
def command():
    def run(*words):
        words, environment = (
            [sys.executable, "-m", *map(str, words)],
            os.environ | {"MUJOCO_GL": ""},
        )
        return subprocess.run(
            words, env=environment, capture_output=True, text=True, check=False, timeout=900
        )

    return run


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """Its settings, as a function and as flags. Frame n of its video has brightness 10 n."""
    videos = tmp_path_factory.mktemp("videos") / "ramp.npy"
    np.save(videos, np.arange(0, 250, 10, np.uint8).repeat(64 * 64).reshape(-1, 64, 64))
    settings = SETTINGS | {"videos": videos}
    return SimpleNamespace(
        config=lambda **more: make_config(TASK, preset="smoke", settings=settings | more),
        flags=[f"--task={TASK}", "--preset=smoke", *(f"--{n}={v}" for n, v in settings.items())],
        videos=videos,
    )


@pytest.fixture(scope="session")
def rows():
    def read(logdir):
        lines = map(json.loads, (logdir / "metrics.jsonl").read_text().splitlines())
        return [{name: row[name] for name in row if not name.startswith("time/")} for row in lines]

    return read


@pytest.fixture(scope="session")
def run(tmp_path_factory, smoke):
    logdir = tmp_path_factory.mktemp("run")
    compiled = []

    def note(event, start_time, end_time, fun_name=None):
        if event.endswith("backend_compile_duration"):
            compiled.append(fun_name)

    monitoring.register_event_time_span_listener(note)
    result = train(smoke.config(), logdir)
    monitoring.unregister_event_time_span_listener(note)
    gc.collect()
    programs = [one.hlo_modules()[0].name for one in backend.get_backend().live_executables()]
    return SimpleNamespace(logdir=logdir, result=result, programs=programs, compiled=compiled)
