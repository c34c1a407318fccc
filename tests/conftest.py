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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share fixtures and compiled programs, and so a worker."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def compiled_programs(tmp_path_factory):
    """Tests, and the commands that they start, compile each program once."""
    path = os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(tmp_path_factory.mktemp("jax")))
    jax.config.update("jax_compilation_cache_dir", path)


@pytest.fixture(scope="session")
def opengl():
    if not HAS_OSMESA:
        reason = "MuJoCo's renderer needs OSMesa: apt-get install libosmesa6"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module", autouse=True)
def freed_programs():
    """Each compiled program holds thousands of memory maps, of which Linux allows 65,530."""
    yield
    jax.clear_caches()
