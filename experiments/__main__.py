"""The `semail` command."""

import runpy
import sys

COMMANDS = (
    "launch",
    "evaluate",
    "demos",
    "expert",
    "sweep",
    "report",
    "pictures",
    "probe",
    "benchmark",
    "gpu_check",
)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(f"Usage: semail <command> [flags]. Choose from: {', '.join(COMMANDS)}.")
    sys.path.append("")  # a user's task may be in the working folder, as under `python -m`
    runpy.run_module(f"experiments.{sys.argv.pop(1)}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
