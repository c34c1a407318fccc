"""Times updates, environments, rendering, loading, checkpoints, evaluation and start-up."""

import json
import sys
from typing import Any

from absl import flags

from experiments import command
from semail_jax import UserError, make_config
from semail_jax.benchmark import suite
from semail_jax.errors import require_choice

ONLY = flags.DEFINE_list("only", None, f"Choose from: {', '.join(suite.SECTIONS)}.")
TASK = flags.DEFINE_string("task", "cheetah_run", "Whose physics, scene and action size.")
METHOD = flags.DEFINE_string("method", "semail", "Whose update.")
PRESET = flags.DEFINE_string("preset", "fast", "Whose sizes and rendering.")
ENVS = flags.DEFINE_list("envs", "16,1,4096", "Environment counts. The first is the headline's.")


def benchmark(settings: dict[str, str]) -> dict[str, Any]:
    config = make_config(TASK.value, METHOD.value, PRESET.value, settings)
    sections = suite.usual_sections(config) if ONLY.value is None else ONLY.value
    for section in sections or [""]:
        require_choice("section", section, suite.SECTIONS)
    if not ENVS.value or not all(count.isdecimal() and int(count) for count in ENVS.value):
        raise UserError("--envs must list whole numbers above zero, such as 16,1024.")
    cases = {}
    for section in sections:
        for name, figures in suite.measure(section, config, list(map(int, ENVS.value))):
            cases[name] = figures
            print(name, json.dumps(figures), file=sys.stderr)
    return suite.summary(cases)


if __name__ == "__main__":
    command.run(benchmark, takes_settings=True)
