"""Finds a user's input files."""

from collections.abc import Collection
from pathlib import Path

from semail_jax.errors import UserError


def find_files(given: str | Path, suffixes: Collection[str], what: str) -> list[Path]:
    """`given` itself, or the files below it with one of `suffixes`, hidden ones aside."""
    if given == "":  # as from an unset shell variable; it would mean the working directory
        raise UserError(f"The path to the {what} is empty.")
    path = Path(given).expanduser()
    if not path.exists():
        raise UserError(f"No {what} at {path}: it does not exist.")
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in suffixes
        and not file.is_dir()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    if not files:
        raise UserError(f"No {what} in {path}: it has no {', '.join(suffixes)} files.")
    return files
