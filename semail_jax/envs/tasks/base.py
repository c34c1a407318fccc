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

from semail_jax.errors import UserError

DM_CONTROL = "dm_control"


class Readings(NamedTuple):
    """The `MjData` fields that rewards and experts read, for one environment."""

    qpos: jax.Array
    qvel: jax.Array
    xpos: jax.Array
    xipos: jax.Array
    xmat: jax.Array
    subtree_linvel: jax.Array
    ctrl: jax.Array

    @classmethod
    def of(cls, data: Any) -> "Readings":
        """Reads a `mujoco.MjData` or a `mujoco.batch.Batch`."""
        return cls(*(getattr(data, field) for field in cls._fields))


class Task(abc.ABC):
    """A MuJoCo model with its reset rule and reward."""

    xml: Path | str
    expert: Path | str | None = None  # a policy that `train_expert` wrote
    expert_noise = 0.0  # the deviation of what is added to its actions
    substeps = 1  # physics steps in one simulator step
    action_repeat = 2  # simulator steps for which an action is held
    episode_steps = 1000  # simulator steps, as are the shorter episodes that learners practise in
    practice_steps = 250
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
        try:
            model = self._compile()
        except ValueError as error:
            raise UserError(f"Cannot load {self.xml}: {' '.join(str(error).split())}") from error
        if not (model.nu and model.ncam):
            raise UserError(f"{self.xml} needs at least one actuator and one camera.")
        return model

    def _compile(self) -> mujoco.MjModel:
        if not Path(self.xml).exists() and Path(self.xml).is_relative_to(DM_CONTROL):
            raise UserError("This task needs dm_control: pip install --no-deps dm-control")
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

    @property
    def observation_size(self) -> int:
        return jax.eval_shape(self.observe, Readings.of(mujoco.MjData(self.model))).size

    def control(self, action: Any) -> Any:
        """Stretches [-1, 1] over each actuator's range, where it has one."""
        model = self.model
        low, high = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange.T, [[-1], [1]])
        return (high + low) / 2 + (high - low) / 2 * action.clip(-1, 1)

    def random_pose(self, key: jax.Array) -> jax.Array:
        """Limited joints uniform in their range, free hinges uniform in angle."""
        joints = self._joint_of_coordinate()
        limited = self.model.jnt_limited.astype(bool)
        low, high = np.where(limited, self.model.jnt_range.T, [[-math.pi], [math.pi]])[:, joints]
        pose = jax.random.uniform(key, low.shape, minval=low, maxval=high)
        return jnp.where(self.randomised_joints()[joints], pose, self.model.qpos0)

    def random_velocity(self, key: jax.Array) -> jax.Array:
        return jnp.zeros(self.model.nv)

    def randomised_joints(self) -> np.ndarray:
        slides = self.model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE
        hinges = self.model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE
        return hinges | slides & self.model.jnt_limited.astype(bool)

    def observe(self, readings: Readings) -> jax.Array:
        """An expert's input: the pose without endless horizontal travel, and the velocities."""
        model, joints = self.model, self._joint_of_coordinate()
        kind, endless = model.jnt_type[joints], ~model.jnt_limited.astype(bool)[joints]
        turns = (kind == mujoco.mjtJoint.mjJNT_HINGE) & endless
        slides = (kind == mujoco.mjtJoint.mjJNT_SLIDE) & endless
        within_joint = np.arange(model.nq) - model.jnt_qposadr[joints]
        travels = slides & (model.jnt_axis[joints, 0] != 0)
        travels |= (kind == mujoco.mjtJoint.mjJNT_FREE) & (within_joint < 2)
        angles, rest = readings.qpos[turns], readings.qpos[~(turns | travels)]
        velocities = jnp.arcsinh(readings.qvel / 2)
        return jnp.concatenate([jnp.sin(angles), jnp.cos(angles), 2 * rest, velocities])

    def _joint_of_coordinate(self) -> np.ndarray:
        return np.searchsorted(self.model.jnt_qposadr, np.arange(self.model.nq), "right") - 1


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
    return installed_file(DM_CONTROL, f"suite/{domain}.xml")


def installed_file(package: str, path: str) -> Path:
    """Found without importing the package: dm_control's suite would start OpenGL."""
    found = importlib.util.find_spec(package)
    return (Path(found.origin).parent if found and found.origin else Path(package)) / path
