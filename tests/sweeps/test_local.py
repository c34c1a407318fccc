"""Workers and their scheduler, with small programs in place of runs and of JAX."""

import os
import time

import pytest

from semail_jax import UserError
from semail_jax.sweeps import workers
from semail_jax.sweeps.jobs import Ended, Job, Started
from semail_jax.sweeps.local import run_locally
from semail_jax.sweeps.workers import choose_workers


@pytest.fixture
def job(tmp_path):
    return lambda name, script: Job(name, ["sh", "-c", script, tmp_path], tmp_path / f"{name}.log")


@pytest.fixture
def gpus(monkeypatch):
    def pretend(count, visible=None):
        monkeypatch.setattr(workers, "COUNT_GPUS", f"print({count})")
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible is not None:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)

    return pretend


@pytest.mark.parametrize(
    ("count", "visible", "runs_per_gpu", "expected"),
    [
        (2, None, None, ["0", "1"]),
        (2, "5, GPU-a1", 2, ["5", "GPU-a1", "5", "GPU-a1"]),
        (1, "3,-1,2", None, ["3"]),
        (0, "0,1", None, [None]),
    ],
)
def test_gpu_assignment(gpus, count, visible, runs_per_gpu, expected):
    gpus(count, visible)
    environments = [worker.environment for worker in choose_workers(runs_per_gpu)]
    assert [environment.get("CUDA_VISIBLE_DEVICES") for environment in environments] == expected
    assert ("XLA_PYTHON_CLIENT_PREALLOCATE" in environments[0]) == bool(runs_per_gpu)


def test_cpu_workers_leave_gpus_alone(gpus):
    gpus(2)
    chosen = choose_workers(cpu_workers=3)
    assert [worker.environment["JAX_PLATFORMS"] for worker in chosen] == ["cpu"] * 3


def test_absent_or_broken_gpus_are_named(gpus):
    gpus(0)
    with pytest.raises(UserError, match="needs a GPU"):
        choose_workers(runs_per_gpu=2)
    gpus("exit('out of memory')")
    with pytest.raises(UserError, match="out of memory"):
        choose_workers()


def test_a_job_waits_for_a_free_gpu(gpus, job):
    """The first job holds its GPU until the last has run, so the rest must share the other."""
    gpus(2)
    show = "echo $CUDA_VISIBLE_DEVICES"
    wait = 'for _ in $(seq 200); do [ -e "$0/go" ] && exit; sleep 0.05; done'
    jobs = [job("a", f"{show}; {wait}"), job("b", show), job("c", f'{show}; touch "$0/go"')]
    list(run_locally(jobs, choose_workers()))
    assert [job.log.read_text() for job in jobs] == ["0\n", "1\n", "1\n"]


def test_failures_say_why_and_stop_nothing(job):
    scripts = [r"printf '5%%\rError: no\n' >&2; exit 1", "kill -9 $$", "exit 3", "true"]
    jobs = [job(str(number), script) for number, script in enumerate(scripts)]
    events = run_locally(jobs, choose_workers(cpu_workers=1))
    errors = [event.error for event in events if isinstance(event, Ended)]
    assert errors == ["Error: no", "Ended by a signal: Killed.", "Exit status 3.", None]


def test_stopping_leaves_no_process_behind(job):
    sleeper = job("a", "echo $$; exec sleep 60")
    events = run_locally([sleeper], choose_workers(cpu_workers=1))
    assert next(events) == Started("a", "CPU")
    while not sleeper.log.read_text():
        time.sleep(0.01)
    started = time.monotonic()
    events.close()
    assert time.monotonic() - started < 30
    with pytest.raises(ProcessLookupError):
        os.kill(int(sleeper.log.read_text()), 0)
