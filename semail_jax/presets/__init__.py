"""Presets and methods, each a set of changes to the default settings."""

from collections.abc import Mapping
from typing import Any

from semail_jax.config import Config, flatten, override
from semail_jax.envs.registry import any_task
from semail_jax.envs.tasks import Task, runs_on_host, task_name
from semail_jax.errors import UserError, require_choice
from semail_jax.presets import semail, third_person
from semail_jax.presets.consistency import require_consistent
from semail_jax.presets.families import FAMILY_PRESETS, METHODS, Family, family_of

__all__ = ["METHODS", "PRESETS", "Family", "chosen_settings", "family_of", "make_config"]

PRESETS = tuple(semail.PRESETS)


def make_config(
    task: str | type[Task],
    method: str = "semail",
    preset: str = "fast",
    settings: Mapping[str, Any] | None = None,
) -> Config:
    """Applies the preset, then the method, then `settings` such as `{"train.batch": 16}`."""
    task = task_name(task)
    for_task = _task_settings(task)
    require_choice("method", method, METHODS)
    require_choice("preset", preset, PRESETS)
    family, changes = METHODS[method]
    config = Config(task=task, method=method, preset=preset)
    config = override(config, for_task | FAMILY_PRESETS[family][preset] | changes)
    config = override(config, _derived_settings(config) | dict(settings or {}))
    if (config.task, config.method, config.preset) != (task, method, preset):
        raise UserError("Choose the task, method and preset by their own flags, not as settings.")
    require_consistent(config)
    return config


def chosen_settings(config: Config) -> list[str]:
    """The grouped settings that differ from those of its task, method and preset."""
    usual = flatten(make_config(config.task, config.method, config.preset))
    return [name for name, value in flatten(config).items() if "." in name and value != usual[name]]


def _task_settings(name: str) -> dict[str, Any]:
    task = any_task(name)
    settings: dict[str, Any] = {
        "env.episode_steps": task.episode_steps,
        "env.action_repeat": task.action_repeat,
        "train.episode_steps": task.practice_steps,
        "model.background_only_weight": semail.BACKGROUND_ONLY_WEIGHTS.get(name, 1.5),
    }
    if count := third_person.DEMONSTRATIONS.get(name):
        settings |= {"videos": "none", "demo_domain": "third_person", "train.demonstrations": count}
    if runs_on_host(name):
        settings["videos"] = "none"
    if name == "car_racing":
        settings["steps"] = semail.CAR_RACING_STEPS
    return settings


def _derived_settings(config: Config) -> dict[str, Any]:
    """Those that follow from the task and the preset together."""
    family, train = family_of(config.method), config.train
    derived: dict[str, Any] = {}
    if family is Family.CLONING:  # it plays episodes only to draw its curve, and keeps none
        derived["train.replay_episodes"] = train.episodes_per_cycle
        derived["train.learn_while_playing"] = False
    if family is Family.THIRD_PERSON:
        derived |= third_person.derived_settings(config)
    elif config.preset == "paper":
        derived["train.episode_steps"] = config.env.episode_steps
    if config.task == "car_racing" and family is Family.WORLD_MODEL:
        derived |= semail.CAR_RACING_PRESETS[config.preset]
    return derived
