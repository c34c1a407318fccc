"""Loads and checks what a run is given, before anything is compiled or written."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semail_jax.config import Config
from semail_jax.data.demos import load_demos, require_usable
from semail_jax.data.episode import Episode
from semail_jax.data.footage import is_video, load_footage
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.registry import any_task, host_task
from semail_jax.envs.tasks import runs_on_host
from semail_jax.errors import UserError
from semail_jax.experts.policy import load_expert
from semail_jax.presets import Family, family_of, make_config


class Inputs(NamedTuple):
    background: np.ndarray | None
    demo_background: np.ndarray | None
    demos: list[Episode] | None  # None until the task's expert records them
    prior: list[Episode] | None = None

    def digests(self) -> dict[str, str | None]:
        def arrays(episodes: list[Episode] | None) -> list[np.ndarray]:
            return [array for one in episodes or [] for array in (one.image, one.action)]

        return {
            "videos": _digest([self.background]),
            "demo_videos": _digest([self.demo_background]),
            "demos": _digest(arrays(self.demos)),
            "prior_demos": _digest(arrays(self.prior)),
        }


def prior_count(config: Config) -> int:
    """How many of `Batch.priors` the method learns from."""
    family = family_of(config.method)
    if family is Family.DISENTANGAIL:
        return 2
    return int(family is Family.THIRD_PERSON and config.third_person.domain_weight > 0)


def require_expert(task: str) -> None:
    if not _has_expert(task):
        remedy = "Give --demos" if runs_on_host(task) else "Set its `expert`, or give --demos"
        raise UserError(f"{task} names no expert to record. {remedy}.")


def load_inputs(config: Config, fused: bool = False) -> Inputs:
    _require_sources_agree(config)
    background = load_background(config.videos, config.env.grey_video, fused)
    prior = None if config.prior_demos is None else _episodes(config, config.prior_demos)
    if config.demos is not None:
        _has_expert(config.task)  # it is the reference, so a bad one must fail now
        return Inputs(background, None, _episodes(config, config.demos), prior)
    require_expert(config.task)
    if config.demo_videos is None:
        return Inputs(background, background, None, prior)
    behind_expert = load_background(config.demo_videos, config.env.grey_video, fused)
    return Inputs(background, behind_expert, None, prior)


def _has_expert(task: str) -> bool:
    return host_task(task).has_expert if runs_on_host(task) else load_expert(task) is not None


def _require_sources_agree(config: Config) -> None:
    if config.prior_demos is not None and not prior_count(config):
        raise UserError(f"{config.method} does not use --prior_demos.")
    if config.demos is None:
        if config.demo_camera is not None:
            raise UserError("demo_camera chooses among the cameras of --demos, which is not given.")
        return
    usual = make_config(config.task)
    for name in ("demo_videos", "demo_domain"):
        if getattr(config, name) != getattr(usual, name):
            raise UserError(f"--{name} cannot apply to --demos, which are already recorded.")
    if prior_count(config) and config.prior_demos is None:
        raise UserError(
            f"{config.method} needs --prior_demos beside --demos: a non-expert, filmed in the "
            "same way. tpil_id_vdb does without."
        )


def _episodes(config: Config, path: str) -> list[Episode]:
    action_dim = any_task(config.task).action_dim
    if not family_of(config.method).needs_actions:
        demos = load_footage(path, config.demo_camera, action_dim)
    elif is_video(path):
        raise UserError(
            f"{config.method} needs the expert's actions, and {path} is only video. "
            "Give demonstrations with actions, or use --method=tpil_id_vdb."
        )
    else:
        demos = load_demos(path, config.demo_camera)
    require_usable(demos, action_dim, config.env.action_repeat, config.train.window)
    return list(demos.values())


def _digest(arrays: Sequence[np.ndarray | None]) -> str | None:
    parts = [hashlib.sha256(array.tobytes()).digest() for array in arrays if array is not None]
    return hashlib.sha256(b"".join(parts)).hexdigest() if parts else None
