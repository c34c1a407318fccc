"""How a sweep is going, as lines and a table for a console."""

from rich.markup import escape
from rich.progress_bar import ProgressBar
from rich.table import Table

from semail_jax.analysis.table import Number
from semail_jax.sweeps.jobs import Ended, Started
from semail_jax.sweeps.sweep import Sweep

MAX_ROWS = 16


class Status:
    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._places: dict[str, str] = {}
        self._ended: list[Ended] = []

    def note(self, event: Started | Ended) -> str:
        """Takes in an event, and returns a line about it."""
        if isinstance(event, Started):
            self._places[event.name] = event.place
            return f"{event.name}: sent to {event.place}"
        del self._places[event.name]
        self._ended.append(event)
        if event.error:
            return f"{event.name}: failed. {event.error}"
        run = self._sweep.read(event.name)
        return f"{event.name}: {run.state}, return {Number(run.final('return_mean'))}"

    def table(self) -> Table:
        places = list(self._places.items())  # a copy, as the console draws from its own thread
        failed = sum(event.error is not None for event in self._ended)
        table = Table("run", "on", "", "steps", "return", box=None, caption_justify="left")
        table.caption = f"{len(self._ended)} of {len(self._sweep.jobs)} ended, {failed} failed"
        for name, place in places[:MAX_ROWS]:
            run = self._sweep.read(name)
            steps = run.cycles[-1]["env_steps"] if run.cycles else 0
            table.add_row(
                escape(name),
                escape(place),
                ProgressBar(run.settings["steps"], steps, width=12),
                str(Number(steps)),
                str(Number(run.final("return_mean"))),
            )
        return table
