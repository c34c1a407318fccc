"""The presets of the SeMAIL paper's baselines that run on SAC."""

from typing import Any

_SMOKE = {
    "steps": 240,
    "env.episode_steps": 40,
    "sac.width": 16,
    "train.envs": 2,
    "train.demonstrations": 2,
    "train.episode_steps": 20,
    "train.prefill_episodes": 4,
    "train.episodes_per_cycle": 4,
    "train.updates_per_episode": 1,
    "train.batch": 2,
    "train.replay_episodes": 10,
    "train.evaluation_episodes": 2,
    "train.cycles_per_evaluation": 2,
}
# One update for each action, as in DrQ and DisentanGAIL.
_PAPER = {
    "env.shadows": True,
    "sac.discount": 0.99,
    "sac.target_rate": 0.01,
    "train.envs": 8,
    "train.prefill_episodes": 5,
    "train.episodes_per_cycle": 8,
    "train.updates_per_episode": 500,
    "train.earliness": 1.0,
    "train.learn_while_playing": False,
    "train.replay_episodes": 1024,
    "train.cycles_per_evaluation": 8,
}
_LARGE = {
    "sac.width": 512,
    "train.envs": 80,
    "train.prefill_episodes": 80,
    "train.episodes_per_cycle": 80,
    "train.replay_episodes": 4000,
    "train.cycles_per_evaluation": 10,
}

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
        "sac.width": 256,
        "train.batch": 128,
        "train.window": 5,  # two transitions each, for SAC's batch of 256
    },
    "large": _DISENTANGAIL | _LARGE | {"train.batch": 64},
    "smoke": _SMOKE | {"disentangail.depth": 2, "train.window": 5},
}
