"""What defines a control task, whichever simulator steps it."""

import abc
import functools
import importlib.util
import math
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np


class Readings(NamedTuple):
    """The `MjData` fields that rewards and experts read, for one environment."""

    qpos: jax.Array
    qvel: jax.Array
    xpos: jax.Array
    xipos: jax.Array
    xmat: jax.Array
    subtree_linvel: jax.Array

    @classmethod
    def of(cls, data: Any) -> "Readings":
        """Reads a `mujoco.MjData` or a `mujoco.batch.Batch`."""
        return cls(*(getattr(data, field) for field in cls._fields))


class Task(abc.ABC):
    """A MuJoCo model with its reset rule and reward."""

    xml: Path
    substeps: int  # physics steps in one simulator step
    settle_steps = 0  # physics steps taken after a reset, before the first observation
    starts_without_contact = False
    floor_shows_video = False

    def edit(self, spec: mujoco.MjSpec) -> None:  # noqa: B027 (optional hook)
        """Changes the model before it is compiled."""

    @abc.abstractmethod
    def reward(self, readings: Readings) -> jax.Array:
        """The task's own reward for one simulator step."""

    def shaped_reward(self, readings: Readings) -> jax.Array:
        """What experts are trained on. No score is ever reported in it."""
        return self.reward(readings)

    @functools.cached_property
    def model(self) -> mujoco.MjModel:
        spec = mujoco.MjSpec.from_file(str(self.xml))
        self.edit(spec)
        # `settotalmass` is deprecated and warns, so the same scaling is applied afterwards.
        total_mass, spec.compiler.settotalmass = spec.compiler.settotalmass, -1
        model = spec.compile()
        if total_mass > 0:
            mujoco.mj_setTotalmass(model, total_mass)
            mujoco.mj_setConst(model, mujoco.MjData(model))
        return model

    @property
    def action_dim(self) -> int:
        return int(self.model.nu)

    def random_pose(self, key: jax.Array) -> jax.Array:
        """Limited joints uniform in their range, free hinges uniform in angle."""
        limited = self.model.jnt_limited.astype(bool)
        low, high = np.where(limited, self.model.jnt_range.T, [[-math.pi], [math.pi]])
        pose = jax.random.uniform(key, low.shape, minval=low, maxval=high)
        return jnp.where(self.randomised_joints(), pose, self.model.qpos0)

    def randomised_joints(self) -> np.ndarray:
        return self.model.jnt_limited.astype(bool) | self._free_hinges()

    def observe(self, readings: Readings) -> jax.Array:
        """An expert's input: the pose without horizontal travel, and the velocities."""
        slides = self.model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE
        travels = slides & (self.model.jnt_axis[:, 0] != 0)
        angles = readings.qpos[self._free_hinges()]
        rest = readings.qpos[~(self._free_hinges() | travels)]
        velocities = jnp.arcsinh(readings.qvel / 2)
        return jnp.concatenate([jnp.sin(angles), jnp.cos(angles), 2 * rest, velocities])

    def _free_hinges(self) -> np.ndarray:
        hinges = self.model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE
        return hinges & ~self.model.jnt_limited.astype(bool)


class Locomotion(Task):
    """A planar body that moves along x, its root named `torso`."""

    def edit(self, spec: mujoco.MjSpec) -> None:
        # The paper's scenes have a grey floor, which stays in front of the video.
        checker = spec.texture("grid")
        checker.rgb1, checker.rgb2, checker.markrgb = [0.1] * 3, [0.2] * 3, [0.2] * 3

    @property
    def torso(self) -> int:
        return int(self.model.body("torso").id)

    def speed(self, readings: Readings) -> jax.Array:
        return readings.subtree_linvel[self.torso, 0]

    def speed_fraction(self, readings: Readings, target: float) -> jax.Array:
        return jnp.clip(self.speed(readings) / target, 0, 1)

    def uprightness(self, readings: Readings) -> jax.Array:
        """1 with the torso's axis up, 0 with it down."""
        return (1 + readings.xmat[self.torso].ravel()[-1]) / 2


def suite_xml(domain: str) -> Path:
    """Finds dm_control's model without importing its suite, which starts OpenGL."""
    package = importlib.util.find_spec("dm_control")
    assert package is not None and package.origin is not None
    return Path(package.origin).parent / "suite" / f"{domain}.xml"
