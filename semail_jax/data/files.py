"""Finds a user's input files, and names them when they cannot be read."""

import logging
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from semail_jax.errors import UserError

logger = logging.getLogger(__name__)

FILE_LIMIT = 1_000_000
WINDOWS_LITTER = ("thumbs.db", "desktop.ini")


def list_files(given: str | Path, what: str) -> list[Path]:
    """`given` itself, or all that lies below it in order of name, hidden files and litter aside.

    A folder that is not entered (a link, or one that cannot be listed) stands for its contents.
    """
    if given == "":  # as from an unset shell variable; it would mean the working directory
        raise UserError(f"The path to the {what} is empty.")
    path = Path(given).expanduser()
    if not path.exists():
        raise UserError(f"No {what} at {path}: it does not exist.")
    if not path.is_dir():
        return [path]
    found: list[tuple[Path, list[str]]] = []
    count = 0
    closed: list[OSError] = []
    for top, folders, names in os.walk(path, onerror=closed.append):
        folders[:] = filter(_is_content, folders)
        names += [name for name in folders if Path(top, name).is_symlink()]
        found.append((Path(top), names))
        count += len(names)
        if count > FILE_LIMIT:
            raise UserError(f"{path} holds over {FILE_LIMIT:,} files. Name a folder inside it.")
    files = [top / name for top, names in found for name in names if _is_content(name)]
    return sorted(files + [Path(error.filename) for error in closed], key=lambda file: file.parts)


def with_suffix(files: Collection[Path], suffixes: Collection[str]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes and not file.is_dir()]


def report_unused(files: Collection[Path], used: Collection[Path], what: str) -> None:
    if unused := set(files) - set(used):
        logger.warning("Not read as %s: %s.", what, first_of(sorted(unused, key=str)))


def first_of(paths: Collection[Path]) -> str:
    """Stands for any number of paths in a message of one line."""
    return f"{next(iter(paths))}" + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


@contextmanager
def naming_unreadable(path: Path, kind: str = "a plain NumPy file") -> Iterator[None]:
    """Turns the many ways in which a library fails on a damaged file into one message."""
    try:
        yield
    except UserError:
        raise
    except ImportError as error:
        raise UserError(f"{path} needs a package that is missing: {error}") from error
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise UserError(f"{path} is damaged or not {kind}: {cause}") from error


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in WINDOWS_LITTER
