"""What all commands share: one-line errors, and a JSON object as the last line of output."""

import json
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from absl import app, flags

from semail_jax import UserError
from semail_jax.envs.tasks import TASK_CHOICES

SETTING_PREFIX = "--config."
TASK_HELP = f"Choose from: {TASK_CHOICES}."


def run(
    command: Callable[..., dict[str, Any]],
    takes_settings: bool = False,
    has_failed: Callable[[dict[str, Any]], bool] = lambda figures: False,
) -> None:
    """Calls `command`, with the `--config.a.b=value` flags as a dictionary if it takes them."""
    given = [word for word in sys.argv if takes_settings and word.startswith(SETTING_PREFIX)]
    settings = dict(word.removeprefix(SETTING_PREFIX).partition("=")[::2] for word in given)

    def main(leftovers: list[str]) -> None:
        _set_up_console()
        _keep_compiled_programs()
        try:
            if leftovers[1:]:
                raise UserError(
                    f"Unexpected argument {leftovers[1]!r}. Flags look like --name=value."
                )
            figures = command(settings) if takes_settings else command()
            print(json.dumps(figures))
        except (UserError, OSError) as error:
            sys.exit(f"Error: {error}")
        except KeyboardInterrupt:
            sys.exit("Interrupted.")
        if has_failed(figures):
            sys.exit(1)

    app.run(main, argv=[word for word in sys.argv if word not in given])


def required(flag: flags.FlagHolder) -> Any:
    if flag.value in (None, ""):
        raise UserError(f"--{flag.name} is required. {flags.FLAGS[flag.name].help}")
    return flag.value


def _set_up_console() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING, force=True)
    logging.getLogger("absl").setLevel(logging.ERROR)  # Orbax narrates every save
    logging.getLogger("semail_jax").setLevel(logging.INFO)


def _keep_compiled_programs() -> None:
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "semail-jax")
        jax.config.update("jax_compilation_cache_dir", str(cache))
