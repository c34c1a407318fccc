"""The learner's state and the run's counters, through Orbax."""

import contextlib
import dataclasses
import functools
import logging
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from semail_jax.agents.base import Agent
from semail_jax.errors import UserError
from semail_jax.training import devices
from semail_jax.training.run_folder import RunFolder

KEPT = 2

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Progress:
    cycles: int = 0
    episodes: int = 0
    env_steps: int = 0
    updates: int = 0


class Writer:
    """Writes in the background, after the checkpoint that the run resumed from."""

    def __init__(self, folder: RunFolder, resumed_step: int = 0) -> None:
        self._path, self._saved_step = folder.checkpoints, resumed_step
        if devices.is_first_host():
            for path in _newest_first(folder):
                if int(path.name) > resumed_step:  # damaged, and in the way of its replacement
                    shutil.rmtree(path)
        devices.wait_for_hosts()
        options = ocp.CheckpointManagerOptions(max_to_keep=KEPT, cleanup_tmp_directories=True)
        self._manager = ocp.CheckpointManager(self._path, options=options)

    def save(self, state: Any, progress: Progress) -> None:
        """Does nothing if this step is saved already."""
        if progress.env_steps == self._saved_step:
            return
        self._saved_step = progress.env_steps
        copy = jax.tree.map(np.array, state)  # the next update overwrites the state in place
        notes = dataclasses.asdict(progress) | {"checksum": _checksum(copy)}
        items = ocp.args.Composite(
            state=ocp.args.StandardSave(copy), progress=ocp.args.JsonSave(notes)
        )
        with self._explaining_failure():
            self._manager.save(progress.env_steps, args=items)

    def wait(self) -> None:
        with self._explaining_failure():
            self._manager.wait_until_finished()

    def close(self) -> None:
        with self._explaining_failure():
            self._manager.close()

    @contextlib.contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
            raise UserError(
                f"Cannot write to {self._path}, whose earlier checkpoints are intact. "
                f"Is the disk full? {_cause(error)}"
            ) from error


def restore(folder: RunFolder, agent: Agent) -> tuple[Any, Progress] | None:
    """The newest whole checkpoint, placed on this machine's devices, or None if none was saved."""
    if not (paths := _newest_first(folder)):
        return None
    shapes = jax.eval_shape(agent.init, jax.random.key(0))
    blank = jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), shapes)
    damage = []
    for path in paths:
        try:
            state, progress = _read(path, blank)
        except (FileNotFoundError, KeyError, ValueError) as error:
            damage.append(f"{path} is damaged: {_cause(error)}")
        else:
            for message in damage:
                logger.warning("Using the checkpoint of step %s, as %s", path.name, message)
            return devices.replicate(state), progress
    raise UserError(f"No checkpoint can be read. {damage[0]}")


def restore_trained(folder: RunFolder, agent: Agent) -> tuple[Any, Progress]:
    if (restored := restore(folder, agent)) is None:
        raise UserError(f"{folder.path} has no checkpoint yet. Let it train for one cycle.")
    return restored


def _read(path: Path, blank: Any) -> tuple[Any, Progress]:
    items = ocp.args.Composite(
        state=ocp.args.StandardRestore(blank), progress=ocp.args.JsonRestore()
    )
    with ocp.Checkpointer(ocp.CompositeCheckpointHandler()) as reader:
        restored = reader.restore(path, args=items)
    state, notes = restored["state"], restored["progress"]
    if notes.pop("checksum", None) not in (None, _checksum(state)):  # format 1 has none
        raise ValueError("its checksum does not match.")
    return state, Progress(**notes)


def _newest_first(folder: RunFolder) -> list[Path]:
    """Orbax gives a checkpoint its bare number once it is whole."""
    paths = (path for path in folder.checkpoints.glob("*") if path.name.isdecimal())
    return sorted(paths, key=lambda path: -int(path.name))


def _checksum(state: Any) -> int:
    leaves = jax.tree.leaves(state)
    return functools.reduce(lambda total, leaf: zlib.crc32(leaf.tobytes(), total), leaves, 0)


def _cause(error: Exception) -> str:
    return " ".join(str(error).split(" [")[0].split())  # TensorStore appends pages of context
