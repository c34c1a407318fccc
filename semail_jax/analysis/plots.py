"""A report's figures, as PNG."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from semail_jax.analysis.aggregates import Aggregate
from semail_jax.analysis.groups import Group
from semail_jax.analysis.runs import Run

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # labels hold users' text
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.08,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 150,
}
WIDTH = 10  # inches
LINE_HEIGHT = 0.2
PANELS_ACROSS = 3
MARKERS = "os^Dv"  # once the colours run out
REFERENCES = {"expert": "--", "random": "-."}


@rc_context(STYLE)
def learning_curves(groups: Sequence[Group]) -> bytes:
    tasks = sorted({group.task for group in groups})
    styles = _styles(groups)
    legend = {textwrap.fill(title, 130): style for title, style in styles.items()}
    legend |= {name: {"color": "grey", "linestyle": line} for name, line in REFERENCES.items()}
    legend_columns = max(1, 130 // (max(map(len, legend)) + 10))
    legend_lines = sum(title.count("\n") + 1 for title in legend) / legend_columns

    across = min(len(tasks), PANELS_ACROSS)
    down = math.ceil(len(tasks) / across)
    figure = Figure(figsize=(WIDTH, 1 + 2.6 * down + LINE_HEIGHT * legend_lines))
    for number, task in enumerate(tasks, 1):
        axes = figure.add_subplot(down, across, number)
        _draw_task(axes, [group for group in groups if group.task == task], styles)
    handles = [Line2D([], [], **style) for style in legend.values()]
    figure.legend(handles, list(legend), loc="outside lower center", ncols=legend_columns)
    return _png(figure)


@rc_context(STYLE)
def interquartile_means(aggregates: Sequence[Aggregate], groups: Sequence[Group]) -> bytes:
    styles = _styles(groups)
    labels = [
        textwrap.fill(f"{pool[0].title}, {len(pool)} task{'s' * (len(pool) > 1)}", 55)
        for pool, _, _ in aggregates
    ]
    lines = 1 + max((label.count("\n") + 1 for label in labels), default=1)
    figure = Figure(figsize=(WIDTH, 1 + 0.8 * LINE_HEIGHT * lines * len(labels)))
    final, best = figure.subplots(1, 2, sharex=True, sharey=True)
    for row, aggregate in enumerate(aggregates):
        style = styles[aggregate.groups[0].title]
        for axes, estimate in ((final, aggregate.final), (best, aggregate.best)):
            axes.plot(estimate.value, row, **style | {"markersize": 7})
            if estimate.low is not None:
                axes.hlines(row, estimate.low, estimate.high, style["color"], lw=7, alpha=0.3)
    for axes, title in ((final, "final"), (best, "best")):
        axes.set(title=title, xlabel="normalised return")
        axes.axvline(0, color="grey", linestyle=REFERENCES["random"], linewidth=1)
        axes.axvline(1, color="grey", linestyle=REFERENCES["expert"], linewidth=1)
    final.set_yticks(range(len(labels)), labels)
    final.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    return _png(figure)


def seed_range(runs: Sequence[Run]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Steps, and the mean, least and greatest return among the runs that span each step."""
    curves = [_curve(run) for run in runs]
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    returns = np.array([np.interp(steps, *curve, left=np.nan, right=np.nan) for curve in curves])
    return steps, np.nanmean(returns, 0), np.nanmin(returns, 0), np.nanmax(returns, 0)


def _draw_task(axes: Axes, groups: Sequence[Group], styles: dict[str, dict[str, Any]]) -> None:
    for group in groups:
        style, scored = styles[group.title], group.scored
        if scored:
            steps, mean, low, high = seed_range(scored)
            axes.plot(steps, mean, **style)
            axes.fill_between(steps, low, high, color=style["color"], alpha=0.15, linewidth=0)
        for run in group.runs:
            if run not in scored:
                axes.plot(*_curve(run), color=style["color"], linestyle=":", linewidth=1)
    for name, line in REFERENCES.items():
        returns = [run.final(f"{name}_return") for group in groups for run in group.runs]
        if known := [value for value in returns if value is not None]:
            axes.axhline(sum(known) / len(known), color="grey", linestyle=line, linewidth=1)
    axes.autoscale_view()  # takes in the reference lines
    axes.set(title=groups[0].task, xlabel="simulator steps", ylabel="return", xlim=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if not any(run.evaluations for group in groups for run in group.runs):
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "no evaluations", ha="center", transform=axes.transAxes)


def _curve(run: Run) -> tuple[list[int], list[float]]:
    points = run.evaluations
    return [point["env_steps"] for point in points], [point["return_mean"] for point in points]


def _styles(groups: Sequence[Group]) -> dict[str, dict[str, Any]]:
    """A method and label looks the same in every panel and figure."""
    colours = colormaps["tab10"]
    return {
        title: {
            "color": colours(index % colours.N),
            "marker": MARKERS[index // colours.N % len(MARKERS)],
            "markersize": 3,
        }
        for index, title in enumerate(sorted({group.title for group in groups}))
    }


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show such text in full
        figure.savefig(file, format="png")
    return file.getvalue()
