"""Runs jobs on this machine, one at a time on each worker."""

import os
import subprocess
import time
from collections import deque
from collections.abc import Sequence

from semail_jax.sweeps.jobs import Events, Job, Started, ended
from semail_jax.sweeps.workers import Worker

POLL_SECONDS = 0.05


def run_locally(jobs: Sequence[Job], workers: Sequence[Worker]) -> Events:
    waiting, idle = deque(jobs), deque(workers)
    running: dict[subprocess.Popen, tuple[Job, Worker]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                job, worker = waiting.popleft(), idle.popleft()
                running[_start(job, worker)] = job, worker
                yield Started(job.name, worker.name)
            time.sleep(POLL_SECONDS)
            for process in [process for process in running if process.poll() is not None]:
                job, worker = running.pop(process)
                idle.append(worker)
                yield ended(job, process.returncode)
    finally:
        for process in running:
            process.kill()  # a run resumes from its last whole checkpoint
        for process in running:
            process.wait()


def _start(job: Job, worker: Worker) -> subprocess.Popen:
    with job.log.open("ab") as log:
        return subprocess.Popen(
            job.command,
            env=os.environ | worker.environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
