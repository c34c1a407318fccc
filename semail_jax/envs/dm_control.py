"""A task in dm_control itself, drawn by MuJoCo's own renderer."""

import copy
import os
import warnings

import mujoco
import numpy as np

from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.envs.env import PixelEnv
from semail_jax.envs.physics import PhysicsState
from semail_jax.envs.tasks.base import suite_xml
from semail_jax.errors import UserError


class DmControlEnv:
    """Its floor's colour and the place of the video are those of `like`."""

    def __init__(self, name: str, like: PixelEnv) -> None:
        domain, _, task = name.partition("_")
        if like.task.xml != suite_xml(domain) or like.domain.degrees:
            raise UserError("dm_control can score only its own five tasks, from their own camera.")
        os.environ.setdefault("MUJOCO_GL", "osmesa")  # read on import
        try:
            from dm_control import suite
            from dm_control.mujoco import Physics, wrapper
        except (ImportError, AttributeError) as error:  # the second is PyOpenGL's way to say it
            raise UserError(
                "MuJoCo's renderer needs OSMesa (apt-get install libosmesa6), or MUJOCO_GL=egl."
            ) from error

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*settotalmass")
            self._simulator = suite.load(domain, task, task_kwargs={"time_limit": np.inf})
        self._like = like
        self._scene, self._outlines = (
            Physics.from_model(wrapper.MjModel(copy.copy(like.renderer.model))) for _ in range(2)
        )
        self._outlines.model.vis.quality.offsamples = 0  # multisampling would blend the ids

    def close(self) -> None:
        """Left to the exit, freeing a renderer fails: its thread is gone by then."""
        self._scene.free()
        self._outlines.free()

    @property
    def state(self) -> PhysicsState:
        data = self._simulator.physics.data
        return PhysicsState(*(getattr(data, name).astype("f4") for name in PhysicsState._fields))

    def reset(self, seed: int) -> None:
        self._simulator.task.random.seed(seed)
        self._simulator.reset()

    def step(self, action: np.ndarray) -> float:
        repeat = self._like.config.action_repeat
        return sum(self._simulator.step(action).reward for _ in range(repeat))

    def image(self, backdrop: np.ndarray | None) -> np.ndarray:
        for physics in (self._scene, self._outlines):
            physics.data.qpos = self._simulator.physics.data.qpos
            physics.forward()
        image = self._scene.render(IMAGE_SIZE, IMAGE_SIZE, 0)
        if backdrop is None:
            return image
        ids = self._outlines.render(IMAGE_SIZE, IMAGE_SIZE, 0, segmentation=True)
        number, kind = np.moveaxis(ids, -1, 0)
        floor = (kind == mujoco.mjtObj.mjOBJ_GEOM) & np.isin(
            number, self._like.renderer.see_through
        )
        return np.where(((number < 0) | floor)[..., None], backdrop, image)
