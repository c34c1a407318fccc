"""Spreads work over the local devices: rows are split, and everything else is copied to each."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from semail_jax.agents.base import DEVICES
from semail_jax.errors import UserError

NVIDIA_DRIVER = Path("/dev/nvidiactl")

logger = logging.getLogger(__name__)


def require_divisible(setting: str, count: int) -> None:
    if count % (devices := jax.local_device_count()):
        raise UserError(
            f"{setting} is {count}, which {devices} devices cannot share equally. "
            f"Set it to a multiple of {devices}, or use fewer devices."
        )


def rounded_up(count: int) -> int:
    return count + -count % jax.local_device_count()


def announce() -> None:
    devices = jax.local_devices()
    logger.info("Running on %d x %s.", len(devices), devices[0].device_kind)
    if devices[0].platform == "cpu" and NVIDIA_DRIVER.exists():
        logger.warning(
            "This machine has an NVIDIA GPU that JAX is not using. "
            "To use it, install the cuda extra: pip install -c requirements.txt '.[cuda]'"
        )


def copied() -> NamedSharding:
    return NamedSharding(_mesh(), PartitionSpec())


def replicate(tree: Any) -> Any:
    return jax.device_put(tree, copied())


def split_rows(rows: jax.Array) -> jax.Array:
    return jax.device_put(rows, _split())


def over_rows(function: Callable) -> Callable:
    """Compiles a function whose results are all split by rows, as some of its inputs are.

    Rollouts use this because JAX 0.11 crashes when it compiles `pmap` over MJX on a CPU.
    """
    return jax.jit(function, out_shardings=_split())


def on_every_device(function: Callable) -> Callable:
    """Maps `function(state, *inputs)`, which picks its work with `own_rows` and averages its
    results with `pmean`. `state` is updated in place."""

    def mapped(state: Any, inputs: tuple, _device: jax.Array) -> Any:
        return function(state, *inputs)

    compiled = jax.pmap(mapped, DEVICES, in_axes=(None, None, 0), out_axes=None, donate_argnums=0)
    return lambda state, *inputs: compiled(state, inputs, np.arange(jax.local_device_count()))


def own_rows(rows: jax.Array) -> jax.Array:
    return rows.reshape(jax.lax.axis_size(DEVICES), -1)[jax.lax.axis_index(DEVICES)]


def _split() -> NamedSharding:
    return NamedSharding(_mesh(), PartitionSpec(DEVICES))


def _mesh() -> Mesh:
    return Mesh(jax.local_devices(), (DEVICES,))
