"""The presets and methods of the third-person paper."""

from typing import Any

from semail_jax.config import Config
from semail_jax.presets import schedules

_FAST = {
    "env.antialias": 1,
    "train.envs": 16,
    "train.prefill_episodes": 32,
    "train.episodes_per_cycle": 32,
    "train.replay_episodes": 32,  # the discriminator learns from the newest cycle alone
    "train.updates_per_episode": 1,
    "train.batch": 32,
    "train.window": 4,  # the discriminator sees its ends, so the paper's n is 3
    "train.earliness": 1.0,
    "train.learn_while_playing": False,
}

PRESETS: dict[str, dict[str, Any]] = {
    "fast": _FAST,
    "paper": _FAST | {"third_person.networks": "pooled", "third_person.depth": 5},
    "large": _FAST
    | {
        "env.antialias": 2,
        "train.envs": 256,
        "train.prefill_episodes": 256,
        "train.episodes_per_cycle": 256,
        "train.replay_episodes": 256,
    },
    "smoke": _FAST
    | schedules.SMOKE
    | {
        "third_person.depth": 2,
        "third_person.width": 16,
        "train.replay_episodes": 4,
    },
}

METHODS: dict[str, dict[str, Any]] = {
    "gail": {},
    "tpil": {"third_person.domain_weight": 1.0, "third_person.reversal": 1.0},
    "tpil_id": {"third_person.difference": True},
    "tpil_id_vdb": {"third_person.difference": True, "third_person.bottleneck": True},
}

# With these the domain head wins between our two domains, and `tpil` learns little.
PUBLISHED_DOMAIN_HEAD = {"third_person.domain_weight": 0.2, "third_person.reversal": 0.2}

CYCLES = 100  # in a run, each with one step of the policy

# The pendulum's episodes are five times as long as the reacher's, so a cycle has fewer.
FEWER_EPISODES = {
    "train.prefill_episodes": 16,
    "train.episodes_per_cycle": 16,
    "train.replay_episodes": 16,
    "train.updates_per_episode": 2,
}

# For `tpil_id_vdb` alone: without its bottleneck, the other methods do worse with these.
BOTTLENECK_RECIPE = {"third_person.colour_blind": True, "third_person.reward": "log_probability"}
REMEMBERED_EPISODES = {"fast": 640, "large": 5120}
LASTING_NOISE = {"inverted_pendulum": {"trpo.min_std": 0.2, "trpo.initial_std": 0.22}}

# How many demonstrations the paper has of its own two tasks.
DEMONSTRATIONS = {"reacher": 200, "inverted_pendulum": 50}


def derived_settings(config: Config) -> dict[str, Any]:
    derived: dict[str, Any] = {}
    if config.preset == "smoke":
        return derived
    if config.task == "inverted_pendulum":
        derived["trpo.calibration_steps"] = 8  # later, a fallen pole would set the scale
        derived |= {} if config.preset == "large" else FEWER_EPISODES
    if config.preset == "paper":
        derived |= PUBLISHED_DOMAIN_HEAD if config.third_person.domain_weight else {}
    elif config.third_person.bottleneck:
        derived |= BOTTLENECK_RECIPE | LASTING_NOISE.get(config.task, {})
        derived["train.replay_episodes"] = REMEMBERED_EPISODES[config.preset]
    episodes = derived.get("train.episodes_per_cycle", config.train.episodes_per_cycle)
    return derived | {"steps": CYCLES * episodes * config.train.episode_steps}
