import ctypes.util
import os

import pytest
from hypothesis import settings

# Both are read on import. Two devices, so that every in-process test of training uses several.
HAS_OSMESA = ctypes.util.find_library("OSMesa") is not None
os.environ["MUJOCO_GL"] = "osmesa" if HAS_OSMESA else "disable"
os.environ["JAX_PLATFORMS"] = "cpu"

import jax  # noqa: E402

jax.config.update("jax_num_cpu_devices", 2)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def opengl():
    if not HAS_OSMESA:
        reason = "MuJoCo's renderer needs OSMesa: apt-get install libosmesa6"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
