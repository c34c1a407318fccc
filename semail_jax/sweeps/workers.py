"""The places on this machine where a run can go."""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from semail_jax.errors import UserError

COUNT_GPUS = "import jax; print(sum(device.platform == 'gpu' for device in jax.devices()))"
MEMORY_ON_DEMAND = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}  # or JAX takes 75% at once

logger = logging.getLogger(__name__)


class Worker(NamedTuple):
    name: str
    environment: dict[str, str]


def choose_workers(runs_per_gpu: int | None = None, cpu_workers: int | None = None) -> list[Worker]:
    """By default one for each GPU, or a single one where there is no GPU."""
    if cpu_workers:
        return [Worker("CPU", {"JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""})] * cpu_workers
    if gpus := _visible_gpus():
        return _gpu_workers(gpus, runs_per_gpu or 1)
    if runs_per_gpu:
        raise UserError("--runs_per_gpu needs a GPU, and JAX finds none. Use --cpu_workers.")
    return [Worker("CPU", {})]


def _gpu_workers(gpus: Sequence[str], runs_per_gpu: int) -> list[Worker]:
    sharing = MEMORY_ON_DEMAND if runs_per_gpu > 1 else {}
    workers = [Worker(f"GPU {gpu}", {"CUDA_VISIBLE_DEVICES": gpu, **sharing}) for gpu in gpus]
    return workers * runs_per_gpu  # every GPU gets one run before any gets two


def _visible_gpus() -> list[str]:
    """Another process asks JAX, because one that has opened a GPU keeps some of its memory."""
    asked = subprocess.run(
        [sys.executable, "-c", COUNT_GPUS],
        env=os.environ | MEMORY_ON_DEMAND,
        capture_output=True,
        text=True,
    )
    if asked.returncode:
        cause = asked.stderr.strip().rpartition("\n")[-1]
        raise UserError(f"JAX cannot open its devices. Mend that, or use --cpu_workers. {cause}")
    count = int(asked.stdout)
    if not count and asked.stderr:
        logger.warning(asked.stderr.strip())  # such as a GPU that JAX was not installed for
    visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))
    return [gpu.strip() for gpu in visible.split(",")][:count]
