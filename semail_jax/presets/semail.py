"""The presets and methods of the SeMAIL paper."""

from typing import Any

from semail_jax.presets import schedules

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {},
    "paper": {
        **schedules.PAPER,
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
        "model.halving_updates": 0,
        "model.kl_weight": 1.0,
        "model.kl_balance": 0.5,
        "model.free_nats": 3.0,
        "model.bounded_task_colours": False,
        "model.mask_penalty": 0.0,
        "model.whitened": False,
        "model.palette": False,
        "model.spared_outline": False,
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
        "train.updates_per_call": 1,
        "train.updates_per_episode": 100,
        "train.batch": 64,
        "train.window": 50,
    },
    "large": {
        **schedules.LARGE,
        "model.task_depth": 32,
        "model.background_depth": 32,
        "model.task_embedding": 256,
        "model.task_memory": 384,
        "model.background_memory": 192,
        "model.decode_stride": 2,
        "model.learning_rate": 6e-4,
        "behaviour.width": 512,
        "train.batch": 32,
    },
    "smoke": {
        **schedules.SMOKE,
        "model.task_depth": 4,
        "model.background_depth": 4,
        "model.task_embedding": 16,
        "model.task_memory": 16,
        "model.background_memory": 16,
        "model.stochastic": 4,
        "behaviour.width": 16,
        "behaviour.recent_updates": 4,
        "train.window": 8,
    },
}

METHODS: dict[str, dict[str, Any]] = {
    "semail": {},
    "semail_no_act": {"model.background_sees_actions": True},
    "semail_no_bor": {"model.background_only_weight": 0.0},
    "semail_no_exp_m": {"model.expert_data": "none"},
    "semail_pseudo_reward": {
        "model.background_sees_actions": True,
        "model.pseudo_reward_weight": 100.0,
    },
    "vmail": {"model.separated": False},
}

BACKGROUND_ONLY_WEIGHTS = {
    "walker_walk": 1.5,
    "walker_run": 0.25,
    "cheetah_run": 2.0,
    "finger_spin": 1.5,
    "hopper_hop": 2.0,
    "car_racing": 1.0,
}

CAR_RACING_STEPS = 500_000
# The road fills the picture and is the task, so nothing may keep the task branch small. The driver
# holds the pedals at their limits.
CAR_RACING = {
    "model.mask_penalty": 0.0,
    "model.focus_weight": 0.0,
    "model.whitened": False,
    "model.palette": False,
    "model.spared_outline": False,
    "model.inverse_weight": 100.0,
    "behaviour.saturation_penalty": 0.002,
    "behaviour.action_noise": 0.1,
    "train.updates_per_episode": 24,
}
PUBLISHED_CAR_RACING = {
    "behaviour.width": 200,
    "behaviour.action_noise": 0.1,
    "behaviour.horizon": 10,
    "behaviour.critic": "imagined",
    "behaviour.return_lambda": 0.95,
    "train.updates_per_episode": 200,
}
CAR_RACING_PRESETS: dict[str, dict[str, Any]] = {
    "fast": CAR_RACING,
    "paper": PUBLISHED_CAR_RACING,
    "large": CAR_RACING,
    "smoke": {},
}
