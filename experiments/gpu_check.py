"""Makes every check that needs a GPU, the most important first, and writes them to one file."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from absl import flags

from experiments import command
from semail_jax.benchmark.gpu_checks import gpu_checks

OUT = flags.DEFINE_string("out", "gpu_check.json", "Rewritten after each check.")
MINUTES = flags.DEFINE_float("minutes", 10, "Checks that would not fit are left out.", 0)
VIDEOS = flags.DEFINE_string("videos", None, "For the learning run. Default: a built-in scene.")
REHEARSE = flags.DEFINE_bool("rehearse", False, "Use the smoke preset throughout, as on a CPU.")


def check() -> dict[str, Any]:
    out, deadline = Path(OUT.value).expanduser(), time.time() + 60 * MINUTES.value
    results: dict[str, Any] = {}
    out.touch()  # a path that cannot be written fails now
    for name, figures in gpu_checks(deadline, VIDEOS.value, REHEARSE.value):
        results[name] = figures
        out.write_text(json.dumps(results, indent=2) + "\n")
        print(name, json.dumps(figures), file=sys.stderr)
    return results


def has_failed(results: dict[str, Any]) -> bool:
    return any("error" in one or one.get("agrees") is False for one in results.values())


if __name__ == "__main__":
    command.run(check, has_failed=has_failed)
