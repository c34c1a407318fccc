"""How much each preset plays and keeps, for the families that learn from a long replay."""

from typing import Any

PAPER: dict[str, Any] = {
    "env.shadows": True,
    "train.envs": 8,
    "train.prefill_episodes": 5,
    "train.episodes_per_cycle": 8,
    "train.learn_while_playing": False,
    "train.earliness": 1.0,
    "train.replay_episodes": 1024,
    "train.cycles_per_evaluation": 8,
}

LARGE: dict[str, Any] = {
    "train.envs": 80,
    "train.prefill_episodes": 80,
    "train.episodes_per_cycle": 80,
    "train.replay_episodes": 4000,
    "train.cycles_per_evaluation": 10,
    "train.cycles_per_checkpoint": 10,
}

SMOKE: dict[str, Any] = {
    "steps": 240,
    "env.episode_steps": 40,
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
