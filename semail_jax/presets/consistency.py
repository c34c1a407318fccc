"""Refuses settings that are each valid, but cannot work together."""

import math

from semail_jax.config import Config
from semail_jax.envs.domains import get_domain
from semail_jax.envs.tasks import runs_on_host
from semail_jax.errors import UserError
from semail_jax.presets.families import Family, family_of


def require_consistent(config: Config) -> None:
    env, train, family = config.env, config.train, family_of(config.method)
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
    if family in (Family.CLONING, Family.DISENTANGAIL) and train.window < 4:
        raise UserError("train.window must be at least 4.")
    if family is Family.DA_DAC and train.window != 4:
        raise UserError("train.window must be 4: a stack of three frames, and the next.")
    if family is Family.WORLD_MODEL:
        _require_world_model_fits(config)
    require_simulator_fits(config)


def _require_world_model_fits(config: Config) -> None:
    train, model = config.train, config.model
    if config.behaviour.critic == "replayed":
        if config.behaviour.transitions % math.lcm(2, config.behaviour.start_stride):
            raise UserError(
                "behaviour.transitions must be even, and a multiple of its start_stride."
            )
        if train.window < config.behaviour.lookahead + 3:
            raise UserError("train.window must be at least behaviour.lookahead + 3.")
    if train.window % model.decode_stride:
        raise UserError("train.window must be a multiple of model.decode_stride.")
    if model.pseudo_reward_weight and not (model.separated and train.window > model.decode_stride):
        raise UserError(
            "model.pseudo_reward_weight needs model.separated, and a train.window above "
            "model.decode_stride."
        )


def require_simulator_fits(config: Config) -> None:
    if not runs_on_host(config.task):
        return
    if family_of(config.method).acts_on_state:
        raise UserError(
            f"A {config.method} policy acts on the simulator's state, and {config.task} gives only "
            "pixels. Use a method such as semail or da_dac."
        )
    usual = {"videos": "none", "demo_videos": "none", "domain": "default", "demo_domain": "default"}
    for name, value in usual.items():
        if getattr(config, name) not in (None, value):
            raise UserError(
                f"--{name} cannot apply to {config.task}, which draws its own pictures."
            )
