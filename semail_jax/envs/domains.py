"""Domains: how a task looks, as a camera pose, colours and a still background."""

import copy
import dataclasses
import math
from typing import Any

import jax.numpy as jnp
import mujoco
import numpy as np

from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.errors import UserError, require_choice

CHECKS = 4  # along each side of the background
CHECK_COLOURS = np.array([[70, 90, 60], [110, 130, 90]], np.uint8)


@dataclasses.dataclass(frozen=True)
class Domain:
    recolored: bool = False
    degrees: float = 0.0  # by which the camera has moved sideways around what it looks at

    def paint(self, model: mujoco.MjModel) -> mujoco.MjModel:
        if self.recolored:
            model = copy.copy(model)
            for colours in (model.geom_rgba, model.mat_rgba):
                colours[:, :3] = np.roll(colours[:, :3], 1, axis=1)
        return model

    @property
    def backdrop(self) -> np.ndarray | None:
        """What stands behind the task when no video plays."""
        squares = np.arange(IMAGE_SIZE) * CHECKS // IMAGE_SIZE
        return CHECK_COLOURS[(squares[:, None] + squares) % 2] if self.recolored else None

    def move_camera(self, model: mujoco.MjModel, poses: Any) -> Any:
        """Orbits about the point on its axis that is as far away as the bodies are at rest."""
        if not self.degrees:
            return poses
        rest = mujoco.MjData(model)
        mujoco.mj_forward(model, rest)
        distance = (rest.cam_xpos[0] - rest.subtree_com[0]) @ rest.cam_xmat[0, 2::3]
        sin, cos = math.sin(math.radians(self.degrees)), math.cos(math.radians(self.degrees))
        turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
        axes = jnp.matmul(poses.cam_xmat, turn, precision="highest")
        position = poses.cam_xpos + distance * (axes[..., 2] - poses.cam_xmat[..., 2])
        return poses.replace(cam_xpos=position, cam_xmat=axes)


DOMAINS = {
    "default": Domain(),
    "recolored": Domain(recolored=True),
    "third_person": Domain(recolored=True, degrees=30),
}


def get_domain(name: str) -> Domain:
    """One of `DOMAINS`, or with its camera at another angle, as in "third_person:45"."""
    name, has_angle, angle = name.partition(":")
    require_choice("domain", name, DOMAINS)
    if not has_angle:
        return DOMAINS[name]
    try:
        degrees = float(angle)
    except ValueError:
        degrees = math.nan
    if not abs(degrees) <= 180:
        raise UserError(f"A domain's angle must be degrees from -180 to 180, not {angle!r}.")
    return dataclasses.replace(DOMAINS[name], degrees=degrees)
