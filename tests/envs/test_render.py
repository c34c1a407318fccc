from types import SimpleNamespace

import jax
import mujoco
import numpy as np
import pytest

from semail_jax import UserError
from semail_jax.envs.render import Renderer

SCENE = """
<mujoco>
  <visual><quality offsamples="0" numslices="64" numstacks="64"/></visual>
  <asset>
    <texture name="squares" type="2d" builtin="checker" rgb1=".9 .9 .9" rgb2=".3 .4 .3"
             width="64" height="64"/>
    <material name="floor" texture="squares" texuniform="true"/>
    <material name="matte" rgba=".2 .4 .9 1" specular="0"/>
  </asset>
  <worldbody>
    <camera pos="0 -2.2 1.6" euler="60 0 0"/>
    <light directional="true" pos="0 0 3" dir=".3 .2 -1"/>
    <geom type="plane" size="1.3 1.1 .1" material="floor"/>
    {geoms}
  </worldbody>
</mujoco>
"""
SHAPES = {
    "sphere": ".4",
    "capsule": ".2 .35",
    "cylinder": ".25 .35",
    "box": ".2 .3 .35",
    "ellipsoid": ".2 .35 .5",
}
BALL = '<geom type="sphere" size=".3" pos="0 0 .7" material="matte"/>'


def scene(geoms):
    model = mujoco.MjModel.from_xml_string(SCENE.format(geoms=geoms))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    rotations = {
        name: getattr(data, name).reshape(-1, 3, 3) for name in ("xmat", "geom_xmat", "cam_xmat")
    }
    positions = {name: getattr(data, name) for name in ("xpos", "geom_xpos", "cam_xpos")}
    return model, data, SimpleNamespace(**jax.tree.map(jax.numpy.asarray, rotations | positions))


def draw(model, poses, backdrop=None, **settings):
    return np.array(jax.jit(lambda: Renderer(model, **settings).image(poses, backdrop))(), int)


def segment(model, poses):
    return np.array(jax.jit(lambda: Renderer(model).segmentation(poses))())


@pytest.mark.parametrize("shape", SHAPES)
def test_each_primitive_looks_as_in_mujoco(shape, opengl):
    placed = 'pos=".1 0 .6" euler="50 30 10" rgba=".8 .4 .2 1"'
    model, data, poses = scene(f'<geom type="{shape}" size="{SHAPES[shape]}" {placed}/>')
    with mujoco.Renderer(model, 64, 64) as reference:
        reference.update_scene(data, 0)
        expected = reference.render().astype(int)
        reference.enable_segmentation_rendering()
        expected_geoms = reference.render()[..., 0]

    geoms, error = segment(model, poses), np.abs(draw(model, poses, shadows=True) - expected)
    assert (geoms == 1).sum() > 200
    assert (geoms != expected_geoms).sum() <= 8
    assert error[geoms == 1].mean() < 4
    assert error[geoms == 0].mean() < 12  # MuJoCo blurs the texture's edges


def test_shadows_darken_only_the_floor_below():
    model, _, poses = scene(BALL)
    darkened = (draw(model, poses) - draw(model, poses, shadows=True)).max(-1) > 10
    assert darkened.sum() > 30
    assert set(segment(model, poses)[darkened]) == {0}


def test_the_backdrop_shows_exactly_where_nothing_opaque_is():
    model, _, poses = scene(BALL)
    geoms = segment(model, poses)
    backdrop = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    for see_through, expected in (((), geoms < 0), ((0,), geoms <= 0)):
        image = draw(model, poses, backdrop, see_through=see_through)
        np.testing.assert_array_equal((image == backdrop).all(-1), expected)


def test_antialiasing_averages_a_finer_picture():
    model, _, poses = scene(BALL)
    finer = draw(model, poses, size=128).reshape(64, 2, 64, 2, 3).mean((1, 3))
    np.testing.assert_allclose(draw(model, poses, antialias=2), finer, atol=1)


def test_a_geom_that_cannot_be_drawn_is_an_error():
    model, _, poses = scene('<geom name="wing" size=".1"/>')
    model.geom_type[1] = mujoco.mjtGeom.mjGEOM_MESH
    with pytest.raises(UserError, match="'wing' is a mesh"):
        Renderer(model).segmentation(poses)
