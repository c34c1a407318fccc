"""Records demonstrations in the Dreamer npz layout, or describes existing ones in any format."""

from pathlib import Path
from typing import Any

from absl import flags

from experiments import command
from semail_jax import Config, UserError, make_config
from semail_jax.config import override
from semail_jax.data.demos import inspect_demos, save_demos, summarise
from semail_jax.presets import PRESETS
from semail_jax.training.players import Player
from semail_jax.training.recording import record_demos

TASK = flags.DEFINE_string("task", None, command.TASK_HELP)
OUT = flags.DEFINE_string("out", None, "It names a new or empty folder for the episodes.")
EPISODES = flags.DEFINE_integer("episodes", 10, "How many to record.", lower_bound=1)
VIDEOS = flags.DEFINE_string("videos", None, "A file, a folder or none. Default: a built-in scene.")
DOMAIN = flags.DEFINE_string("demo_domain", None, "The view. Default: as in launch.")
POLICY = flags.DEFINE_enum("policy", "expert", ["expert", "random"], "Who plays.")
PRESET = flags.DEFINE_string("preset", "fast", f"Whose rendering to use: {', '.join(PRESETS)}.")
SEED = flags.DEFINE_integer("seed", 0, "Chooses the episodes.")
INSPECT = flags.DEFINE_string("inspect", None, "A file or folder to describe; records nothing.")


def demos(settings: dict[str, Any]) -> dict[str, Any]:
    if INSPECT.value is not None:
        return inspect_demos(INSPECT.value, override(Config(), settings).demo_camera)
    settings |= {"seed": SEED.value, "train.demonstrations": EPISODES.value}
    settings |= {flag.name: flag.value for flag in (VIDEOS, DOMAIN) if flag.value is not None}
    config = make_config(command.required(TASK), preset=PRESET.value, settings=settings)
    out = Path(command.required(OUT)).expanduser()
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty. Choose another --out.")
    episodes = record_demos(config, Player[POLICY.value.upper()])
    save_demos(out, episodes)
    return summarise(episodes)


if __name__ == "__main__":
    command.run(demos, takes_settings=True)
