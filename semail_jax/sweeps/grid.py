"""What a sweep runs: tasks, methods, seeds and overrides, in every combination."""

import dataclasses
import itertools
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from flax.traverse_util import flatten_dict

from semail_jax.config import Config
from semail_jax.errors import UserError, require_choice
from semail_jax.presets import make_config

AXES = ("task", "method", "seed")
OVERRIDE_NAME = re.compile(r"[\w.-]{1,80}")  # it becomes part of a folder's name


class Point(NamedTuple):
    name: str
    config: Config
    settings: dict[str, Any]  # what `launch` must be given to arrive at `config`


@dataclasses.dataclass(frozen=True)
class Grid:
    tasks: Sequence[str] = ()
    methods: Sequence[str] = (Config.method,)
    seeds: Sequence[int | str] = (Config.seed,)
    required: Sequence[str] = ()  # settings that only the user can supply
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    overrides: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)

    def points(self) -> list[Point]:
        """Seed by seed, so that a sweep that is cut short has still covered its table."""
        for axis in AXES:
            if not getattr(self, f"{axis}s"):
                raise UserError(f"The sweep has no {axis}s. List them in --{axis}s or a --file.")
        combinations = itertools.product(
            self.seeds, self.tasks, self.methods, self.overrides or [""]
        )
        return list({p.name: p for p in itertools.starmap(self._point, combinations)}.values())

    def _point(self, seed: int | str, task: str, method: str, override: str) -> Point:
        settings = {"preset": Config.preset, **self.settings, **self.overrides.get(override, {})}
        for axis in AXES:
            if axis in settings:
                raise UserError(f"In a sweep, {axis} is not a setting. List it in {axis}s.")
        if absent := [name for name in self.required if name not in settings]:
            raise UserError(f"This sweep needs {' and '.join(f'--{name}' for name in absent)}.")
        settings = {"task": task, "method": method, "seed": seed, **settings}
        config = make_config(task, method, str(settings["preset"]), settings)
        name = f"{task}-{method}-{config.preset}-{config.seed}"
        return Point(f"{name}-{override}" if override else name, config, settings)


def read_grid(path: Path) -> Grid:
    try:
        contents = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}.") from None

    for key, value in contents.items():
        require_choice("sweep file key", key, [field.name for field in dataclasses.fields(Grid)])
        if key in ("settings", "overrides"):
            if not isinstance(value, dict):
                raise UserError(f"In {path}, {key} must be a table, under [{key}].")
        elif isinstance(value, list):
            contents[key] = list(map(str, value))
        else:
            raise UserError(f"In {path}, {key} must be a list, in square brackets.")

    overrides = contents.get("overrides", {})
    for name, changes in overrides.items():
        if not (isinstance(changes, dict) and OVERRIDE_NAME.fullmatch(name)):
            raise UserError(
                f"In {path}, {name!r} is not an override. Put its settings under "
                "[overrides.NAME], where NAME has only letters, digits, _, - and dots."
            )
        overrides[name] = flatten_dict(changes, sep=".")
    contents["settings"] = flatten_dict(contents.get("settings", {}), sep=".")
    return Grid(**contents)
