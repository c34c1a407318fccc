"""The presets of the SeMAIL paper's baselines that run on SAC."""

from typing import Any

from semail_jax.presets import schedules

_SMOKE = schedules.SMOKE | {"sac.width": 16}
# One update for each action, as in DrQ and DisentanGAIL.
_PAPER = schedules.PAPER | {
    "sac.discount": 0.99,
    "sac.target_rate": 0.01,
    "train.updates_per_episode": 500,
}
_LARGE = schedules.LARGE | {"sac.width": 512}

_DA_DAC = {"train.batch": 64, "train.window": 4, "train.updates_per_episode": 16}
DA_DAC_PRESETS: dict[str, dict[str, Any]] = {
    "fast": _DA_DAC,
    "paper": _DA_DAC
    | _PAPER
    | {
        "model.networks": "conv",
        "model.task_depth": 32,
        "model.whitened": False,
        "sac.width": 1024,
        "train.batch": 512,
    },
    "large": _DA_DAC | _LARGE | {"model.task_depth": 32, "train.batch": 256},
    "smoke": _DA_DAC | _SMOKE | {"model.task_depth": 2},
}

_DISENTANGAIL = {
    "train.demonstrations": 10,
    "train.batch": 16,
    "train.window": 12,
    "train.earliness": 2.0,
    "train.updates_per_episode": 16,
}
DISENTANGAIL_PRESETS: dict[str, dict[str, Any]] = {
    "fast": _DISENTANGAIL,
    "paper": _PAPER
    | {
        "disentangail.networks": "pooled",
        "disentangail.depth": 16,
        "sac.width": 256,
        "train.batch": 128,
        "train.window": 5,  # two transitions each, for SAC's batch of 256
    },
    "large": _DISENTANGAIL | _LARGE | {"train.batch": 64},
    "smoke": _SMOKE | {"disentangail.depth": 2, "train.window": 5},
}
