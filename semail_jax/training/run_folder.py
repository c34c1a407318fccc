"""A run on disk: its settings, inputs, replay and result."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from semail_jax.config import EARLIER_SETTINGS, MACHINE_SETTINGS, Config, flatten, override
from semail_jax.data.episode import Episode, read_episode, write_episode
from semail_jax.errors import UserError
from semail_jax.presets import chosen_settings
from semail_jax.training.inputs import load_inputs

FORMAT_VERSION = 2
LOCK = ".lock"
PARTIAL = ".partial"


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self.checkpoints = self.path / "checkpoints"
        self.media = self.path / "media"
        self._config = self.path / "config.json"
        self._background = self.path / "background.npy"

    @contextlib.contextmanager
    def claim(self, config: Config, inputs: dict[str, str | None]) -> Iterator[None]:
        """Holds the folder for one process: a new folder, or one that has this same run.

        `inputs` are digests of the run's data, which may move on disk but not change.
        """
        if self._config.exists():
            self._read_stored()  # it may be some other program's config.json
        elif self.path.exists() and not self._is_unused():
            raise UserError(f"{self.path} exists and is not a run folder. Choose another --logdir.")
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / LOCK).open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"Another process is training in {self.path}.") from None
            chosen = chosen_settings(config)
            if self._config.exists():
                self.require_same_run(config, inputs)
                chosen = self._read_stored()["chosen"]
            stored = {
                "format_version": FORMAT_VERSION,
                "settings": flatten(config),
                "chosen": chosen,
                "inputs": inputs,
            }
            self._write_json(self._config, stored)
            for folder in (self.media, self.path / "replay"):
                folder.mkdir(exist_ok=True)
            yield

    def read_config(self) -> Config:
        return override(Config(), self._read_stored()["settings"])

    def continued(self, config: Config) -> Config:
        """What nobody chose keeps the run's own value, even if its preset has changed since."""
        if not self._config.exists():
            return config
        stored = self._read_stored()
        chosen = {*stored["chosen"], *chosen_settings(config), *MACHINE_SETTINGS}
        settings = stored["settings"].items()
        return override(config, {n: value for n, value in settings if "." in n and n not in chosen})

    def write_background(self, background: np.ndarray | None) -> None:
        """Kept so that evaluation needs nothing outside this folder."""
        if background is not None:
            with self.replacing(self._background) as partial, partial.open("wb") as file:
                np.save(file, background)

    def read_background(self) -> np.ndarray | None:
        return np.load(self._background) if self._read_stored()["inputs"]["videos"] else None

    def write_episode(self, number: int, episode: Episode) -> None:
        with self.replacing(self._episode_path(number)) as partial:
            write_episode(partial, episode)

    def read_episode(self, number: int) -> Episode:
        return read_episode(self._episode_path(number))

    def write_result(self, result: dict[str, Any]) -> None:
        self._write_json(self.path / "result.json", result)

    @contextlib.contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """A file to write that becomes `path` once it is whole."""
        partial = path.with_name(PARTIAL + path.name)
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # or a machine that loses power may keep only the name
        partial.replace(path)

    def _is_unused(self) -> bool:
        return self.path.is_dir() and all(
            entry.name.startswith((LOCK, PARTIAL)) for entry in self.path.iterdir()
        )

    def require_same_run(self, config: Config, inputs: dict[str, str | None]) -> None:
        before, now = flatten(self.read_config()), flatten(config)
        free = {"steps", *MACHINE_SETTINGS, *inputs}
        changes = [
            f"{name} was {before[name]}, now {value}"
            for name, value in now.items()
            if name not in free and value != before[name]
        ]
        digests = self._read_stored()["inputs"]
        unlike = [name for name in inputs if inputs[name] != digests.get(name)]
        if unlike:  # an earlier version rounded greys in this other way on some processors
            earlier = load_inputs(config, fused=True).digests()
            changes += [f"{n} has other contents" for n in unlike if earlier[n] != digests.get(n)]
        if changes:
            raise UserError(
                f"{self.path} holds another run ({'; '.join(changes)}). Choose a new --logdir."
            )

    def _read_stored(self) -> dict[str, Any]:
        try:
            stored = json.loads(self._config.read_text(encoding="utf-8-sig"))
            version = stored["format_version"]
        except (OSError, ValueError, KeyError, TypeError):
            raise UserError(
                f"{self.path} is not a run folder: it has no run's config.json."
            ) from None
        if version not in range(1, FORMAT_VERSION + 1):
            raise UserError(
                f"{self.path} has format version {version}. Upgrade semail-jax to read it."
            )
        return {"chosen": []} | stored | {"settings": EARLIER_SETTINGS | stored["settings"]}

    def _episode_path(self, number: int) -> Path:
        return self.path / "replay" / f"{number:06d}.npz"

    def _write_json(self, path: Path, contents: dict[str, Any]) -> None:
        with self.replacing(path) as partial:
            partial.write_text(json.dumps(contents, indent=2) + "\n")
