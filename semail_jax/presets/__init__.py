"""Presets and methods, each a set of changes to the default settings."""

import math
from collections.abc import Mapping
from typing import Any

from semail_jax.config import Config, flatten, override
from semail_jax.envs.domains import get_domain
from semail_jax.envs.tasks import Task, get_task, task_name
from semail_jax.errors import UserError, require_choice
from semail_jax.presets import semail, third_person

PRESETS = semail.PRESETS
METHODS = semail.METHODS | third_person.METHODS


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
    config = Config(task=task, method=method, preset=preset)
    paper = third_person if is_third_person(method) else semail
    config = override(config, for_task | paper.PRESETS[preset] | METHODS[method])
    if method == "bc":  # it plays episodes only to draw its curve, and keeps none
        config = override(config, {"train.replay_episodes": config.train.episodes_per_cycle})
    if preset != "smoke" and paper is third_person:
        cycle = config.train.episodes_per_cycle * config.train.episode_steps
        config = override(config, {"steps": third_person.CYCLES * cycle})
    if preset == "paper" and paper is semail:
        config = override(config, {"train.episode_steps": config.env.episode_steps})
    config = override(config, settings or {})
    if (config.task, config.method, config.preset) != (task, method, preset):
        raise UserError("Choose the task, method and preset by their own flags, not as settings.")
    _require_consistent(config)
    return config


def is_third_person(method: str) -> bool:
    return method in third_person.METHODS


def chosen_settings(config: Config) -> list[str]:
    """The grouped settings that differ from those of its task, method and preset."""
    usual = flatten(make_config(config.task, config.method, config.preset))
    return [name for name, value in flatten(config).items() if "." in name and value != usual[name]]


def _task_settings(name: str) -> dict[str, Any]:
    task = get_task(name)
    settings: dict[str, Any] = {
        "env.episode_steps": task.episode_steps,
        "env.action_repeat": task.action_repeat,
        "train.episode_steps": task.practice_steps,
        "model.background_only_weight": semail.BACKGROUND_ONLY_WEIGHTS.get(name, 1.5),
    }
    if count := third_person.DEMONSTRATIONS.get(name):
        settings |= {"videos": "none", "demo_domain": "third_person", "train.demonstrations": count}
    return settings


def _require_consistent(config: Config) -> None:
    env, train = config.env, config.train
    for domain in (config.domain, config.demo_domain):
        get_domain(config.domain if domain is None else domain)
    for name, steps in (("env", env.episode_steps), ("train", train.episode_steps)):
        if steps % env.action_repeat:
            raise UserError(f"{name}.episode_steps must be a multiple of env.action_repeat.")
        if train.window > (frames := steps // env.action_repeat + 1):
            raise UserError(
                f"train.window is above the {frames} frames that {name}.episode_steps gives."
            )
    if train.replay_episodes < max(train.prefill_episodes, train.episodes_per_cycle):
        raise UserError(
            "train.replay_episodes must be at least train.prefill_episodes and "
            "train.episodes_per_cycle."
        )
    if config.method == "bc" and train.window < 4:
        raise UserError("train.window must be at least 4.")
    if config.method != "bc" and not is_third_person(config.method):
        _require_world_model_fits(config)


def _require_world_model_fits(config: Config) -> None:
    train = config.train
    if config.behaviour.critic == "replayed":
        if config.behaviour.transitions % math.lcm(2, config.behaviour.start_stride):
            raise UserError(
                "behaviour.transitions must be even, and a multiple of its start_stride."
            )
        if train.window < config.behaviour.lookahead + 3:
            raise UserError("train.window must be at least behaviour.lookahead + 3.")
    if train.window % config.model.decode_stride:
        raise UserError("train.window must be a multiple of model.decode_stride.")
