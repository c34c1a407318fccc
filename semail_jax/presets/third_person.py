"""The presets and methods of the third-person paper."""

from typing import Any

from semail_jax.presets import schedules

_FAST = {
    "env.antialias": 1,
    "train.envs": 16,
    "train.prefill_episodes": 32,
    "train.episodes_per_cycle": 32,
    "train.replay_episodes": 640,  # or the discriminator forgets that a fallen pole is the agent's
    "train.updates_per_episode": 1,
    "train.batch": 32,
    "train.window": 4,  # the discriminator sees its ends, so the paper's n is 3
    "train.earliness": 1.0,
    "train.learn_while_playing": False,
}

PRESETS: dict[str, dict[str, Any]] = {
    "fast": _FAST,
    "paper": _FAST
    | {
        "third_person.networks": "pooled",
        "third_person.depth": 5,
        "third_person.colour_blind": False,
        "third_person.reward": "probability",
        "train.replay_episodes": 32,  # the newest cycle
    },
    "large": _FAST
    | {
        "env.antialias": 2,
        "train.envs": 256,
        "train.prefill_episodes": 256,
        "train.episodes_per_cycle": 256,
        "train.replay_episodes": 2560,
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

# Without noise that stays, a policy keeps still to hide its domain, and never learns to recentre.
LASTING_NOISE = {"inverted_pendulum": {"trpo.min_std": 0.2, "trpo.initial_std": 0.22}}

CYCLES = 80  # in a run, each with one step of the policy

# How many demonstrations the paper has of its own two tasks.
DEMONSTRATIONS = {"reacher": 200, "inverted_pendulum": 50}
