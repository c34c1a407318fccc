"""A task's dynamics in MJX, as pure functions of one environment's state."""

import contextlib
import copy
import io
import warnings
from typing import NamedTuple
from unittest import mock

import jax
import jax.numpy as jnp

from semail_jax.envs.tasks import Readings, Task
from semail_jax.errors import UserError

with contextlib.redirect_stdout(io.StringIO()):  # MJX prints that its optional Warp is absent
    from mujoco import mjx
    from mujoco.mjx._src import math as mjx_math

# NumPy warns of a change to the types of MJX's own indices, which users cannot act on.
warnings.filterwarnings("ignore", "np.append converted", FutureWarning, r"mujoco\.mjx")

# MJX's line search is a scan of fixed length, 50 by default. Eight steps give the same states.
LINE_SEARCH_STEPS = 8


class PhysicsState(NamedTuple):
    """All that one step hands to the next. Carrying a whole `mjx.Data` is slower."""

    qpos: jax.Array
    qvel: jax.Array
    qacc_warmstart: jax.Array


class Physics:
    """Products run in full float32: a GPU's default keeps only ten bits of each input."""

    def __init__(self, task: Task) -> None:
        self.task = task
        model = copy.copy(task.model)
        model.opt.ls_iterations = LINE_SEARCH_STEPS
        device = jax.local_devices()[0]  # MJX would pick the first of all hosts
        if model.na:
            raise UserError(f"{task.xml}: actuators with a state (dyntype) are not supported.")
        try:
            self._model = mjx.put_model(model, device=device, impl="jax")
            self._blank = mjx.make_data(model, device=device, impl="jax")
        except NotImplementedError as error:
            raise UserError(f"MJX cannot simulate {task.xml}: {error}") from error

    def start(self, key: jax.Array) -> PhysicsState:
        """A random state, which has yet to settle."""
        task = self.task
        qpos = (
            self._pose_without_contact(key)
            if task.starts_without_contact
            else task.random_pose(key)
        )
        qvel = task.random_velocity(jax.random.split(key)[1])
        return PhysicsState(qpos, qvel, jnp.zeros(task.model.nv))

    def settle(self, state: PhysicsState) -> PhysicsState:
        return self._advance(state, jnp.zeros(self.task.action_dim), self.task.settle_steps)

    def step(
        self, state: PhysicsState, action: jax.Array, repeat: int = 1
    ) -> tuple[PhysicsState, jax.Array]:
        """Holds `action` for `repeat` simulator steps and sums their rewards."""
        control = self.task.control(action)

        def simulator_step(state: PhysicsState, _: None) -> tuple[PhysicsState, jax.Array]:
            state = self._advance(state, control, self.task.substeps)
            return state, self.task.reward(self.readings(state)._replace(ctrl=control))

        state, rewards = jax.lax.scan(simulator_step, state, length=repeat)
        return state, rewards.sum()

    @jax.default_matmul_precision("highest")
    def poses(self, state: PhysicsState) -> mjx.Data:
        """Places bodies, geoms, cameras and lights. `mjx.step` leaves them a substep behind."""
        data = mjx.kinematics(self._model, self._blank.replace(**state._asdict()))
        return mjx.camlight(self._model, mjx.com_pos(self._model, data))

    @jax.default_matmul_precision("highest")
    def readings(self, state: PhysicsState) -> Readings:
        data = mjx.subtree_vel(self._model, mjx.com_vel(self._model, self.poses(state)))
        speeds = data._impl.subtree_linvel
        return Readings(data.qpos, data.qvel, data.xpos, data.xipos, data.xmat, speeds, data.ctrl)

    @jax.default_matmul_precision("highest")
    def _advance(self, state: PhysicsState, control: jax.Array, steps: int) -> PhysicsState:
        def physics_step(state: PhysicsState, _: None) -> tuple[PhysicsState, None]:
            with mock.patch.object(mjx_math, "closest_segment_point", _closest_segment_point):
                data = mjx.step(self._model, self._blank.replace(ctrl=control, **state._asdict()))
            return PhysicsState(data.qpos, data.qvel, data.qacc_warmstart), None

        return jax.lax.scan(physics_step, state, length=steps)[0] if steps else state

    def _pose_without_contact(self, key: jax.Array) -> jax.Array:
        def pose(attempt: jax.Array) -> jax.Array:
            return self.task.random_pose(jax.random.fold_in(key, attempt))

        def touches(attempt: jax.Array) -> jax.Array:
            data = mjx.kinematics(self._model, self._blank.replace(qpos=pose(attempt)))
            return jnp.any(mjx.collision(self._model, data)._impl.contact.dist < 0)

        return pose(jax.lax.while_loop(touches, lambda attempt: attempt + 1, jnp.int32(0)))


def _closest_segment_point(start: jax.Array, end: jax.Array, point: jax.Array) -> jax.Array:
    """MJX's own pads the squared length by 1e-6, which misplaces contacts on a short capsule such
    as the fingertip by enough to move joints 3e-4 away from MuJoCo's in one step."""
    along = end - start
    share = jnp.dot(point - start, along) / jnp.maximum(jnp.dot(along, along), 1e-15)
    return start + jnp.clip(share, 0, 1) * along
