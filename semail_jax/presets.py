"""Presets and methods, each a set of changes to the default settings."""

import math
from collections.abc import Mapping
from typing import Any

from semail_jax.config import Config, flatten, override
from semail_jax.envs.tasks import TASKS
from semail_jax.errors import UserError, require_choice

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {},
    "paper": {
        "env.antialias": 2,
        "env.shadows": True,
        "model.networks": "conv",
        "model.task_depth": 32,
        "model.background_depth": 26,
        "model.task_embedding": 0,
        "model.task_memory": 200,
        "model.background_memory": 200,
        "model.stochastic": 30,
        "model.mask_channels": 3,
        "model.expert_data": "replay",
        "model.decode_stride": 1,
        "model.learning_rate": 6e-4,
        "model.kl_weight": 1.0,
        "model.kl_balance": 0.5,
        "model.free_nats": 3.0,
        "model.bounded_task_colours": False,
        "model.mask_penalty": 0.0,
        "model.whitened": False,
        "model.focus_weight": 0.0,
        "model.inverse_weight": 0.0,
        "model.embedding_weight": 0.0,
        "behaviour.width": 400,
        "behaviour.actor_layers": 4,
        "behaviour.actor_activation": "elu",
        "behaviour.critic_layers": 3,
        "behaviour.discriminator_layers": 2,
        "behaviour.initial_std": 5.0,
        "behaviour.min_std": 1e-4,
        "behaviour.action_noise": 0.3,
        "behaviour.learning_rate": 8e-5,
        "behaviour.horizon": 15,
        "behaviour.discount": 0.99,
        "behaviour.return_lambda": 1.0,
        "behaviour.critic": "none",
        "behaviour.actor_average_rate": 1.0,
        "behaviour.reward": "probability",
        "behaviour.penalty": "weights",
        "behaviour.penalty_weight": 1.0,
        "behaviour.judge_actions": True,
        "behaviour.cloning_weight": 0.0,
        "behaviour.saturation_penalty": 0.0,
        "train.envs": 8,
        "train.episode_steps": 1000,
        "train.prefill_episodes": 5,
        "train.episodes_per_cycle": 8,
        "train.updates_per_call": 1,
        "train.updates_per_episode": 100,
        "train.batch": 64,
        "train.window": 50,
        "train.replay_episodes": 1024,
        "train.cycles_per_evaluation": 8,
    },
    "large": {
        "model.task_depth": 32,
        "model.background_depth": 32,
        "model.task_embedding": 256,
        "model.task_memory": 384,
        "model.background_memory": 192,
        "model.decode_stride": 2,
        "model.learning_rate": 6e-4,
        "behaviour.width": 512,
        "train.envs": 80,
        "train.prefill_episodes": 80,
        "train.episodes_per_cycle": 80,
        "train.batch": 32,
        "train.replay_episodes": 2000,
        "train.cycles_per_evaluation": 5,
    },
    "smoke": {
        "steps": 240,
        "env.episode_steps": 40,
        "model.task_depth": 4,
        "model.background_depth": 4,
        "model.task_embedding": 16,
        "model.task_memory": 16,
        "model.background_memory": 16,
        "model.stochastic": 4,
        "behaviour.width": 16,
        "behaviour.recent_updates": 4,
        "train.envs": 2,
        "train.demonstrations": 2,
        "train.episode_steps": 20,
        "train.prefill_episodes": 4,
        "train.episodes_per_cycle": 4,
        "train.updates_per_episode": 1,
        "train.batch": 2,
        "train.window": 8,
        "train.replay_episodes": 10,
        "train.evaluation_episodes": 2,
        "train.cycles_per_evaluation": 2,
    },
}

METHODS: dict[str, dict[str, Any]] = {
    "semail": {},
    "semail_no_act": {"model.background_sees_actions": True},
    "semail_no_bor": {"model.background_only_weight": 0.0},
    "semail_no_exp_m": {"model.expert_data": "none"},
    "vmail": {"model.separated": False},
}

BACKGROUND_ONLY_WEIGHTS = {
    "walker_walk": 1.5,
    "walker_run": 0.25,
    "cheetah_run": 2.0,
    "finger_spin": 1.5,
    "hopper_hop": 2.0,
}


def make_config(
    task: str,
    method: str = "semail",
    preset: str = "fast",
    settings: Mapping[str, Any] | None = None,
) -> Config:
    """Applies the preset, then the method, then `settings` such as `{"train.batch": 16}`."""
    require_choice("task", task, TASKS)
    require_choice("method", method, METHODS)
    require_choice("preset", preset, PRESETS)
    config = Config(task=task, method=method, preset=preset)
    for_task = {"model.background_only_weight": BACKGROUND_ONLY_WEIGHTS[task]}
    for changes in (for_task, PRESETS[preset], METHODS[method], settings or {}):
        config = override(config, changes)
    if (config.task, config.method, config.preset) != (task, method, preset):
        raise UserError("Choose the task, method and preset by their own flags, not as settings.")
    _require_consistent(config)
    return config


def chosen_settings(config: Config) -> list[str]:
    """The grouped settings that differ from those of its task, method and preset."""
    usual = flatten(make_config(config.task, config.method, config.preset))
    return [name for name, value in flatten(config).items() if "." in name and value != usual[name]]


def _require_consistent(config: Config) -> None:
    env, train = config.env, config.train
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
    if config.behaviour.critic == "replayed":
        if config.behaviour.transitions % math.lcm(2, config.behaviour.start_stride):
            raise UserError(
                "behaviour.transitions must be even, and a multiple of its start_stride."
            )
        if train.window < config.behaviour.lookahead + 3:
            raise UserError("train.window must be at least behaviour.lookahead + 3.")
    if train.window % config.model.decode_stride:
        raise UserError("train.window must be a multiple of model.decode_stride.")
