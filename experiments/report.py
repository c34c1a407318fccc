"""Turns a run, a sweep or any folder of runs into <logdir>/report/index.html."""

from absl import flags

from experiments import command
from semail_jax.analysis.report import write_report

LOGDIR = flags.DEFINE_string("logdir", None, "It names a run folder, or a folder of them.")

if __name__ == "__main__":
    command.run(lambda: write_report(command.required(LOGDIR)))
