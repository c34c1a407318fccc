"""Rewrites each table of docs/results.md from the runs in the folder that its marker names."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from semail_jax.analysis.runs import Run, find_runs
from semail_jax.analysis.table import Mean, Number, Row, Table

RESULTS = Path(__file__).parent
PAGE = RESULTS.parents[1] / "docs" / "results.md"
MARKED_TABLE = re.compile(r"(<!-- table: (\w+) -->\n\n)(?:\|.*\n)*")


def _return(run: Run) -> Mean:
    is_small = abs(run.final("expert_return") or 0) < 100
    return Mean(run.final("return_mean"), run.final("return_std"), decimals=int(is_small))


COLUMNS: dict[str, Callable[[Run], object]] = {
    "Seeds": lambda run: run.settings["seed"],
    "Minutes": lambda run: Number(run.minutes),
    "Steps": lambda run: Number(run.final("env_steps")),
    "Return": _return,
    "Normalised": lambda run: Number(run.final("normalized_return"), 2),
    "Mask IoU": lambda run: Number(run.final("mask_iou"), 2),
}
SHOWN_ONCE_IF_EQUAL = ("Minutes", "Steps", "Mask IoU")


def with_current_tables(page: str) -> str:
    return MARKED_TABLE.sub(lambda found: found[1] + _table(RESULTS / found[2]).to_markdown(), page)


def _table(folder: Path) -> Table:
    """A row holds the seeds of a task and method that have the same `note.txt`."""
    groups = defaultdict(list)
    for run in find_runs(folder):
        note = (run.path / "note.txt").read_text(encoding="utf-8").strip()
        groups[run.settings["task"], run.settings["method"], note].append(run)
    return Table([_row(*names, runs) for names, runs in sorted(groups.items())])


def _row(task: str, method: str, note: str, runs: list[Run]) -> Row:
    row: Row = {"Task": task, "Method": method, "Conditions": note}
    for name, figure in COLUMNS.items():
        cells = [str(figure(run)) for run in runs]
        is_shared = name in SHOWN_ONCE_IF_EQUAL and len(set(cells)) == 1
        row[name] = cells[0] if is_shared else ", ".join(cells)
    return row


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
