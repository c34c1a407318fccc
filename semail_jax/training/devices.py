"""Spreads work over the devices of one host or of several.

Rows of a batch are split, and the learner's state is copied to each device. Every host runs the
same program on arrays of its own, and they meet in `pmap`'s averages.
"""

import functools
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from semail_jax.agents.base import DEVICES
from semail_jax.errors import UserError

NVIDIA_DRIVER = Path("/dev/nvidiactl")

logger = logging.getLogger(__name__)


def join_hosts(coordinator: str, hosts: int | None, host: int | None) -> None:
    """Call it before any other use of JAX. Slurm and Open MPI supply what is None."""
    try:
        jax.distributed.initialize(coordinator, hosts, host)
    except ValueError as error:
        raise UserError(f"Cannot join {coordinator}: {error} Give --hosts and --host.") from error


def require_divisible(setting: str, count: int) -> None:
    if count % (devices := jax.device_count()):
        raise UserError(
            f"{setting} is {count}, which {devices} devices cannot share equally. "
            f"Set it to a multiple of {devices}, or use fewer devices."
        )


def own_share(count: int) -> int:
    """This host's part of a total, rounded up so that its devices have equal parts."""
    return -(-count // jax.device_count()) * jax.local_device_count()


def announce() -> None:
    device = jax.local_devices()[0]
    logger.info("Running on %d x %s.", jax.device_count(), device.device_kind)
    if device.platform == "cpu" and NVIDIA_DRIVER.exists():
        logger.warning(
            "This machine has an NVIDIA GPU that JAX is not using. "
            "To use it, install the cuda extra: pip install -c requirements.txt '.[cuda]'"
        )


def is_first_host() -> bool:
    return jax.process_index() == 0


def on_first_host(function: Callable[..., None]) -> Callable[..., None]:
    """For what would otherwise be written to the shared run folder once a host."""

    @functools.wraps(function)
    def guarded(*arguments: Any) -> None:
        if is_first_host():
            function(*arguments)

    return guarded


def from_each_host(value: float) -> np.ndarray:
    return multihost_utils.process_allgather(np.float32(value))


def wait_for_hosts() -> None:
    from_each_host(0)


def replicate(tree: Any) -> Any:
    return jax.device_put(tree, NamedSharding(_mesh(), PartitionSpec()))


def split_rows(rows: jax.Array) -> jax.Array:
    return jax.device_put(rows, _split())


def joined(parts: Sequence[Any]) -> Any:
    """Presents a tree from each local device as one that is split by rows, without copying."""

    def join(*leaves: jax.Array) -> jax.Array:
        shape = (sum(map(len, leaves)), *leaves[0].shape[1:])
        return jax.make_array_from_single_device_arrays(shape, _split(), leaves)

    return jax.tree.map(join, *parts)


def over_rows(function: Callable) -> Callable:
    """Compiles a function whose results are all split by rows, as some of its inputs are.

    Rollouts use this because JAX 0.11 crashes when it compiles `pmap` over MJX on a CPU.
    """
    return jax.jit(function, out_shardings=_split())


def on_every_device(function: Callable) -> Any:
    """Maps `function(state, own, common)` over a row of `own` a device, updating `state` in place.

    The function averages its results with `pmean`.
    """
    return jax.pmap(function, DEVICES, in_axes=(None, 0, None), out_axes=None, donate_argnums=0)


def side_by_side(first: Callable[[], Any], second: Callable[[], Any]) -> tuple[Any, Any]:
    """Runs both at once, except on several devices, where two programs' averages could deadlock."""
    if jax.device_count() > 1:
        return first(), second()
    with ThreadPoolExecutor(1) as thread:
        started, outcome = thread.submit(first), second()
        return started.result(), outcome


def own_rows(rows: jax.Array) -> jax.Array:
    return rows.reshape(jax.lax.axis_size(DEVICES), -1)[jax.lax.axis_index(DEVICES)]


def _split() -> NamedSharding:
    return NamedSharding(_mesh(), PartitionSpec(DEVICES))


def _mesh() -> Mesh:
    return Mesh(jax.local_devices(), (DEVICES,))
