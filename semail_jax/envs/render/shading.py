"""Colours surfaces as MuJoCo's OpenGL renderer does, from the model's lights and materials."""

from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from semail_jax.envs.render.raycast import NOTHING, Surface, cast, geom_rgba, per_ray
from semail_jax.envs.render.vector import Vector

SHADOW_OFFSET = 2e-3  # metres off the surface, so that it does not shadow itself


def shade(
    model: mujoco.MjModel,
    poses: Any,
    surface: Surface,
    geom: jax.Array,
    to_viewer: Vector,
    shadows: bool,
) -> Vector:
    """Blinn-Phong under the headlight and each of the model's lights, times the texture."""
    colour = Vector.of(per_ray(geom_rgba(model)[:, :3], geom))
    specular = per_ray(_material(model, model.mat_specular, 0.5), geom)
    exponent = per_ray(128 * _material(model, model.mat_shininess, 0.5), geom)

    def lit(to_light: Vector, diffuse_light: np.ndarray, specular_light: np.ndarray) -> Vector:
        facing = surface.normal.dot(to_light)
        glint = _power(surface.normal.dot((to_light + to_viewer).unit()), exponent)
        diffuse = (colour * Vector.of(diffuse_light)).scaled(jnp.maximum(facing, 0))
        return diffuse + Vector.of(specular_light).scaled(specular * glint * (facing > 0))

    total = colour.scaled(per_ray(_material(model, model.mat_emission, 0.0), geom))
    headlight = model.vis.headlight
    if headlight.active:
        total += colour * Vector.of(headlight.ambient)
        total += lit(to_viewer, headlight.diffuse, headlight.specular)
    for light in np.flatnonzero(model.light_active).tolist():
        to_light, reach, strength = _light_at(model, poses, light, surface.point)
        if shadows and model.light_castshadow[light]:
            lifted = surface.point + surface.normal.scaled(SHADOW_OFFSET)
            blocker = cast(model, poses, lifted, to_light)
            strength *= (blocker.geom == NOTHING) | (blocker.distance > reach)
        reflected = lit(to_light, model.light_diffuse[light], model.light_specular[light])
        total += (colour * Vector.of(model.light_ambient[light]) + reflected).scaled(strength)
    return _textured(model, total, surface.local_point, geom)


def sky(model: mujoco.MjModel, direction: Vector) -> Vector:
    """The skybox as a smooth function of elevation, or black where the model has none."""
    skyboxes = np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX)
    if not len(skyboxes):
        return direction.scaled(0)
    texels = _texels(model, int(skyboxes[0]))
    width = texels.shape[1]
    rows = np.median(texels[:width], axis=1) / 255  # of one side face; the median drops stars
    slope = np.linspace(1, -1, width)
    fits = np.polyfit(slope / np.sqrt(1.25 + slope**2), rows, deg=3).T
    elevation = direction.unit().z
    return Vector(*(jnp.polyval(jnp.asarray(fit), elevation) for fit in fits))


def pack_rgb(red: jax.Array, green: jax.Array, blue: jax.Array) -> jax.Array:
    """One int32 for three channels of 0 to 255."""
    return red | green << 8 | blue << 16


def unpack_rgb(packed: jax.Array) -> list[jax.Array]:
    return [packed >> shift & 255 for shift in (0, 8, 16)]


def _light_at(
    model: mujoco.MjModel, poses: Any, light: int, point: Vector
) -> tuple[Vector, jax.Array, jax.Array]:
    """The direction to a light, how far it is, and the share of it that arrives."""
    ones = jnp.ones_like(point.x)
    position, direction = _light_pose(model, poses, light)
    backwards = Vector.of(-direction).unit()
    if model.light_type[light] == mujoco.mjtLightType.mjLIGHT_DIRECTIONAL:
        return backwards.scaled(ones), ones * jnp.inf, ones
    offset = Vector.of(position) - point
    reach, to_light = jnp.sqrt(offset.dot(offset)), offset.unit()
    constant, linear, quadratic = model.light_attenuation[light]
    strength = 1 / (constant + linear * reach + quadratic * reach**2)
    if model.light_type[light] == mujoco.mjtLightType.mjLIGHT_SPOT:
        alignment = to_light.dot(backwards)
        in_cone = alignment >= np.cos(np.radians(model.light_cutoff[light]))
        strength *= in_cone * _power(alignment, model.light_exponent[light])
    return to_light, reach, strength


def _light_pose(model: mujoco.MjModel, poses: Any, light: int) -> tuple[jax.Array, jax.Array]:
    """MJX places cameras but not lights."""
    modes, mode = mujoco.mjtCamLight, model.light_mode[light]
    body, target = model.light_bodyid[light], model.light_targetbodyid[light]
    if mode == modes.mjCAMLIGHT_TRACK:
        return poses.xpos[body] + model.light_pos0[light], model.light_dir0[light]
    if mode == modes.mjCAMLIGHT_TRACKCOM:
        return poses.subtree_com[body] + model.light_poscom0[light], model.light_dir0[light]
    position = poses.xpos[body] + poses.xmat[body] @ model.light_pos[light]
    if mode == modes.mjCAMLIGHT_TARGETBODY:
        return position, poses.xpos[target] - position
    if mode == modes.mjCAMLIGHT_TARGETBODYCOM:
        return position, poses.subtree_com[target] - position
    return position, poses.xmat[body] @ model.light_dir[light]


def _textured(model: mujoco.MjModel, colour: Vector, point: Vector, geom: jax.Array) -> Vector:
    """Applies the textures of planes. Other shapes keep their plain colour."""
    planes = (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE) & (model.geom_matid >= 0)
    for plane in np.flatnonzero(planes):
        material = model.geom_matid[plane]
        texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]
        if texture < 0:
            continue
        size = model.geom_size[plane, :2]
        extent = np.where(model.mat_texuniform[material] | (size == 0), 1, size)
        repeat_x, repeat_y = model.mat_texrepeat[material] / (2 * extent)
        texels = _texels(model, texture).astype(np.int32)
        height, width = texels.shape[:2]
        column = _wrapped((size[0] + point.x) * repeat_x, width)
        row = _wrapped((size[1] - point.y) * repeat_y, height)
        packed = pack_rgb(*np.moveaxis(texels, -1, 0)).ravel()
        texel = jnp.take(packed, row * width + column, mode="clip")
        texel = jax.lax.optimization_barrier(texel)  # on a CPU, what it joins would not vectorise
        tint = Vector(*unpack_rgb(texel)).scaled(1 / 255)
        colour = (colour * tint).where(geom == plane, colour)
    return colour


def _wrapped(coordinate: jax.Array, texels: int) -> jax.Array:
    return jnp.minimum((coordinate - jnp.floor(coordinate)) * texels, texels - 1).astype(jnp.int32)


def _texels(model: mujoco.MjModel, texture: int) -> np.ndarray:
    return model.texture(texture).data[..., :3]


def _material(model: mujoco.MjModel, values: np.ndarray, default: float) -> np.ndarray:
    return np.concatenate([values, [default]])[model.geom_matid]  # "no material" is id -1


def _power(base: jax.Array, exponent: jax.Array) -> jax.Array:
    """`jnp.power` for a base in [0, 1], in a form that XLA vectorises on a CPU."""
    return jnp.exp(jnp.maximum(exponent * jnp.log(jnp.maximum(base, 1e-6)), -20))
