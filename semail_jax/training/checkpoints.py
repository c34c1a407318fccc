"""The learner's state and the run's counters, through Orbax."""

import dataclasses
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from semail_jax.agents.base import Agent
from semail_jax.training import devices
from semail_jax.training.run_folder import RunFolder

KEPT = 2


@dataclasses.dataclass(frozen=True)
class Progress:
    cycles: int = 0
    episodes: int = 0
    env_steps: int = 0
    updates: int = 0


def writer(folder: RunFolder) -> ocp.CheckpointManager:
    """Writes in the background. Closing it waits for the last checkpoint."""
    options = ocp.CheckpointManagerOptions(max_to_keep=KEPT, cleanup_tmp_directories=True)
    return ocp.CheckpointManager(folder.checkpoints, options=options)


def save(manager: ocp.CheckpointManager, state: Any, progress: Progress) -> None:
    copy = jax.tree.map(np.array, state)  # the next update overwrites the state in place
    items = ocp.args.Composite(
        state=ocp.args.StandardSave(copy), progress=ocp.args.JsonSave(dataclasses.asdict(progress))
    )
    manager.save(progress.env_steps, args=items)


def restore(folder: RunFolder, agent: Agent) -> tuple[Any, Progress] | None:
    """The newest checkpoint, placed on this machine's devices, or None if there is none."""
    if not folder.checkpoints.exists():
        return None
    options = ocp.CheckpointManagerOptions(read_only=True)
    with ocp.CheckpointManager(folder.checkpoints, options=options) as manager:
        if manager.latest_step() is None:
            return None
        shapes = jax.eval_shape(agent.init, jax.random.key(0))
        blank = jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), shapes)
        items = ocp.args.Composite(
            state=ocp.args.StandardRestore(blank), progress=ocp.args.JsonRestore()
        )
        restored = manager.restore(manager.latest_step(), args=items)
    return devices.replicate(restored["state"]), Progress(**restored["progress"])
