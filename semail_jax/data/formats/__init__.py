"""One reader a demonstration format, and the choice between them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from semail_jax.data.episode import Episode
from semail_jax.data.files import list_files, naming_unreadable, report_unused, with_suffix
from semail_jax.data.formats import dreamer, dreamer_v3, hdf5, minari, robomimic, vd4rl
from semail_jax.data.formats.source import Source
from semail_jax.errors import UserError

DATASET_SUFFIXES = (".hdf5", ".h5", *minari.TABLE_SUFFIXES)
READERS = {
    dreamer.FORMAT: dreamer.read,
    dreamer.DRQ_FORMAT: dreamer.read,
    dreamer_v3.FORMAT: dreamer_v3.read,
    vd4rl.FORMAT: vd4rl.read,
    robomimic.FORMAT: robomimic.read,
    minari.FORMAT: minari.read,
}


def find_sources(given: str | Path, camera: str | None) -> Iterator[Source]:
    files = list_files(given, "demonstrations")
    # Datasets beside npz files tend to be the same episodes before conversion.
    used = with_suffix(files, (".npz",)) or with_suffix(files, DATASET_SUFFIXES)
    if Path(given).expanduser().is_file():
        used = files
    if not used:
        raise UserError(
            f"No demonstrations in {given}: it has no .npz, .hdf5 or .h5 files and no Minari "
            "dataset. Links to folders are not followed."
        )
    datasets = set()
    for file in used:
        folder = minari.data_folder(file)
        if folder is None:
            yield _survey_file(file, camera)
        elif folder not in datasets:
            datasets.add(folder)
            yield minari.survey(folder, camera)
    data = [file for file in files if not (datasets and file.name.endswith("metadata.json"))]
    report_unused(data, used, "demonstrations")


def read_sources(sources: Sequence[Source]) -> Iterator[tuple[Path, Episode]]:
    for name, read in READERS.items():
        yield from read([source for source in sources if source.format == name])


def _survey_file(path: Path, camera: str | None) -> Source:
    if path.suffix.lower() in DATASET_SUFFIXES:
        with hdf5.opened(path) as file:
            if "step_type" in file:
                return vd4rl.survey(path, file, camera)
            if "data" in file:
                return robomimic.survey(path, file, camera)
        raise UserError(f"{path} has neither V-D4RL's step_type nor robomimic's data group.")
    with naming_unreadable(path):
        shapes = dreamer.array_shapes(path)
        layout = dreamer_v3 if dreamer_v3.is_chunk(path, shapes) else dreamer
        return layout.survey(path, shapes, camera)
