"""Opens HDF5 files. Only they need h5py."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from semail_jax.data.files import naming_unreadable
from semail_jax.data.images import Shape

# A compressed chunk often spans a dozen episodes, and would be inflated anew for each.
CACHE = {"rdcc_nbytes": 2**29, "rdcc_nslots": 100_003}


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    with naming_unreadable(path, "an HDF5 file of demonstrations"):
        import h5py

        with h5py.File(path, "r", **CACHE) as file:
            yield file


def array_shapes(group: Any) -> dict[str, Shape]:
    return {name: item.shape for name, item in group.items() if hasattr(item, "shape")}
