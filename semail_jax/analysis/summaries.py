"""What a report's tables hold."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from semail_jax.analysis.aggregates import Aggregate, Estimate
from semail_jax.analysis.groups import Group
from semail_jax.analysis.published import Published, published
from semail_jax.analysis.runs import Run, State
from semail_jax.analysis.table import Mean, Number, Row, Table


def score_table(groups: Sequence[Group]) -> Table:
    return Table([_experiment_row(group) for group in groups])


def aggregate_table(aggregates: Sequence[Aggregate]) -> Table:
    return Table([_aggregate_row(aggregate) for aggregate in aggregates])


def run_table(groups: Sequence[Group], logdir: Path) -> Table:
    return Table([_run_row(run, group, logdir) for group in groups for run in group.runs])


def count_states(runs: Iterable[Run]) -> str:
    counts = Counter(run.state for run in runs)
    return ", ".join(f"{counts[state]} {state}" for state in State if counts[state])


def _experiment_row(group: Group) -> Row:
    runs, decimals = group.scored, _return_decimals(group)
    return {
        "Task": group.task,
        "Method": group.method,
        "Settings": group.label,
        "Runs": count_states(group.runs),
        "Seeds": ", ".join(str(run.settings["seed"]) for run in runs),
        "Return": _mean((run.final("return_mean") for run in runs), decimals),
        "Best return": _mean((run.best("return_mean") for run in runs), decimals),
        "Normalised": _mean((run.final("normalized_return") for run in runs), 2),
        "Best normalised": _mean((run.best("normalized_return") for run in runs), 2),
        "Expert": _average((run.final("expert_return") for run in runs), decimals),
        "Random": _average((run.final("random_return") for run in runs), decimals),
        **_paper_cells(group),
        "Mask IoU": _average((run.final("mask_iou") for run in runs), 2),
        "Steps": _average(run.final("env_steps") for run in runs),
        "Minutes": _average(run.minutes for run in runs),
    }


def _paper_cells(group: Group) -> Row:
    final = best = Published()
    if group.has_disjoint_videos:
        best = published("best_normalized_return", group.task, group.method)
    else:
        final = published("final_return", group.task, group.method)
    expert = published("final_return", group.task, "expert").mean
    return {
        "Paper return": Mean(*final, 1),
        "Paper / its expert": Number(final.mean and expert and final.mean / expert, 2),
        "Paper best normalised": Mean(*best, 2),
    }


def _aggregate_row(aggregate: Aggregate) -> Row:
    groups = aggregate.groups
    return {
        "Method": groups[0].method,
        "Settings": groups[0].label,
        "Tasks": ", ".join(group.task for group in groups),
        "Runs": count_states(run for group in groups for run in group.scored),
        **_estimate_cells("Final", aggregate.final),
        **_estimate_cells("Best", aggregate.best),
    }


def _estimate_cells(name: str, estimate: Estimate) -> Row:
    return {
        f"{name} IQM": Number(estimate.value, 2),
        f"{name} low": Number(estimate.low, 2),
        f"{name} high": Number(estimate.high, 2),
    }


def _run_row(run: Run, group: Group, logdir: Path) -> Row:
    return {
        "Folder": logdir.name if run.path == logdir else str(run.path.relative_to(logdir)),
        "Task": group.task,
        "Method": group.method,
        "Settings": group.label,
        "Seed": str(run.settings["seed"]),
        "State": run.state.value,
        "Return": Mean(run.final("return_mean"), run.final("return_std"), _return_decimals(group)),
        "Best return": Number(run.best("return_mean"), _return_decimals(group)),
        "Normalised": Number(run.final("normalized_return"), 2),
        "Mask IoU": Number(run.final("mask_iou"), 2),
        "Steps": Number(run.final("env_steps")),
        "Minutes": Number(run.minutes),
        "Error": run.error if run.error and run.state is State.FAILED else "",
    }


def _return_decimals(group: Group) -> int:
    """One, on a task whose scores are small."""
    scores = (run.final(name) for run in group.runs for name in ("return_mean", "expert_return"))
    return int(all(abs(score or 0) < 100 for score in scores))


def _mean(values: Iterable[float | None], decimals: int = 0) -> Mean:
    known = [value for value in values if value is not None]
    spread = statistics.stdev(known) if len(known) > 1 else None
    return Mean(statistics.fmean(known) if known else None, spread, decimals)


def _average(values: Iterable[float | None], decimals: int = 0) -> Number:
    return Number(_mean(values).value, decimals)
