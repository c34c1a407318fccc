"""What a scheduler takes, and what it tells."""

import signal
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    name: str
    command: list[str]
    log: Path  # both of its output streams are added to this file


class Started(NamedTuple):
    name: str
    place: str


class Ended(NamedTuple):
    name: str
    error: str | None


# Closing the generator stops whatever still runs.
Events = Generator[Started | Ended, None, None]
Scheduler = Callable[[Sequence[Job]], Events]


def ended(job: Job, exit_status: int) -> Ended:
    if exit_status == 0:
        return Ended(job.name, None)
    if exit_status < 0:
        return Ended(job.name, f"Ended by a signal: {signal.strsignal(-exit_status)}.")
    last_line = job.log.read_text(errors="replace").strip().rpartition("\n")[-1]
    return Ended(job.name, last_line or f"Exit status {exit_status}.")
