"""A task's dynamics in C MuJoCo, on the host. For few environments it is far faster than MJX."""

import copy
import os
from typing import Any, NamedTuple

import flax.struct
import jax
import mujoco
import numpy as np
from mujoco.batch import Batch

from semail_jax.envs.physics import PhysicsState
from semail_jax.envs.tasks import Readings, Task

ENVS_PER_THREAD = 16  # with fewer, waking a thread costs more than it saves
CURRENT = mujoco.mjtStage.mjSTAGE_VEL  # or poses and speeds would be a substep behind


class Poses(flax.struct.PyTreeNode):
    """The fields of `mjx.Data` that the renderer reads."""

    xpos: np.ndarray
    xmat: np.ndarray
    subtree_com: np.ndarray
    geom_xpos: np.ndarray
    geom_xmat: np.ndarray
    cam_xpos: np.ndarray
    cam_xmat: np.ndarray


class Moment(NamedTuple):
    """A batch of environments after an action."""

    state: PhysicsState
    poses: Poses
    readings: Readings  # [environments, action repeat, ...]: after each simulator step


class NativePhysics:
    """A batch of environments, with the states that `Physics` gives, to within rounding."""

    def __init__(self, task: Task, count: int, repeat: int) -> None:
        self._task, self._repeat = task, repeat
        model = copy.copy(task.model)
        # A diverged simulation must stay so, for its caller to see.
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
        _keep_warnings_off_disk()
        threads = np.clip(count // ENVS_PER_THREAD, 1, os.cpu_count())
        self._batch = Batch(model, count, int(threads))
        self._moment([self._read(Readings._fields)])  # only what has been read is kept current

    def reset(self, starts: PhysicsState) -> Moment:
        """Lets the states that `Physics.start` gave settle."""
        self._batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._batch.qpos, self._batch.qvel = starts.qpos, starts.qvel
        if self._task.settle_steps:
            self._batch.step(nstep=self._task.settle_steps)
        self._batch.forward(stage=CURRENT)
        return self._moment([self._read(Readings._fields)] * self._repeat)

    def step(self, actions: np.ndarray) -> Moment:
        self._batch.ctrl = self._task.control(actions)
        readings = []
        for _ in range(self._repeat):
            self._batch.step(nstep=self._task.substeps, stage=CURRENT)
            readings.append(self._read(Readings._fields))
        return self._moment(readings)

    def _moment(self, readings: list[list[np.ndarray]]) -> Moment:
        return Moment(
            PhysicsState(*self._read(PhysicsState._fields)),
            Poses(*self._read(tuple(Poses.__dataclass_fields__))),
            Readings._make(np.stack(field, 1) for field in zip(*readings, strict=True)),
        )

    @np.errstate(over="ignore")
    def _read(self, names: tuple[str, ...]) -> list[Any]:
        """Copies, with MJX's types and shapes."""
        fields = (self._batch.bind(name).astype(np.float32) for name in names)
        return [
            field.reshape(*field.shape[:-1], 3, 3) if name.endswith("xmat") else field
            for name, field in zip(names, fields, strict=True)
        ]


def latest(readings: Readings) -> Readings:
    """Of a `Moment`'s."""
    return jax.tree.map(lambda field: field[:, -1], readings)


def _keep_warnings_off_disk() -> None:
    """MuJoCo would append them to a file in the working folder."""
    log = mujoco.MjLogConfig.get()
    log.logto_file = False
    log.set()
