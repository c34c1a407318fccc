"""Trains an agent, or resumes its run. Change any setting with --config.group.name=value."""

import math
from typing import Any

from absl import flags

from experiments import command
from semail_jax import UserError, make_config, train
from semail_jax.envs.domains import DOMAINS
from semail_jax.presets import METHODS, PRESETS
from semail_jax.training.devices import join_hosts

TASK = flags.DEFINE_string("task", None, command.TASK_HELP)
METHOD = flags.DEFINE_string("method", "semail", f"Choose from: {', '.join(METHODS)}.")
PRESET = flags.DEFINE_string("preset", "fast", f"Choose from: {', '.join(PRESETS)}.")
MINUTES = flags.DEFINE_float("minutes", math.inf, "Wall time for this invocation.")
LOGDIR = flags.DEFINE_string("logdir", None, "Default: runs/<task>-<method>-<preset>-<seed>.")
COORDINATOR = flags.DEFINE_string("coordinator", None, "Host 0's address:port, to span hosts.")
HOSTS = flags.DEFINE_integer("hosts", None, "How many. Slurm supplies it.", lower_bound=1)
HOST = flags.DEFINE_integer("host", None, "This one's number. Slurm supplies it.", lower_bound=0)
SETTINGS = [
    flags.DEFINE_string("seed", None, "Default: 0."),
    flags.DEFINE_string(
        "steps", None, "Simulator steps, action repeat included. Default: by method."
    ),
    flags.DEFINE_string("demos", None, "A file or a folder. Default: the expert records some."),
    flags.DEFINE_string("prior_demos", None, "A non-expert, filmed like --demos."),
    flags.DEFINE_string("domain", None, f"The agent's view: {', '.join(DOMAINS)}."),
    flags.DEFINE_string("demo_domain", None, "The expert's view. Default: the task's own choice."),
    flags.DEFINE_string("videos", None, "A file, a folder or none. Default: a built-in scene."),
    flags.DEFINE_string("demo_videos", None, "What plays behind the expert. Default: --videos."),
]


def launch(settings: dict[str, str]) -> dict[str, Any]:
    settings |= {flag.name: flag.value for flag in SETTINGS if flag.value is not None}
    config = make_config(command.required(TASK), METHOD.value, PRESET.value, settings)
    logdir = LOGDIR.value or f"runs/{config.task}-{config.method}-{config.preset}-{config.seed}"
    if COORDINATOR.value is not None:
        join_hosts(COORDINATOR.value, HOSTS.value, HOST.value)
    elif HOSTS.present or HOST.present:
        raise UserError("--hosts and --host need --coordinator.")
    return train(config, logdir, MINUTES.value, progress_bar=True)


if __name__ == "__main__":
    command.run(launch, takes_settings=True)
