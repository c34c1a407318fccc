"""Writes a report: one page that needs no other file, and its tables and figures beside it."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from semail_jax.analysis import plots, summaries
from semail_jax.analysis.aggregates import aggregate
from semail_jax.analysis.groups import group_runs, shared_conditions
from semail_jax.analysis.runs import State, find_runs

PAGE = Path(__file__).with_name("report.html")


def write_report(logdir: str | Path) -> dict[str, Any]:
    """Returns the page's path and how many runs are in each state."""
    logdir = Path(logdir).expanduser().resolve()
    runs = find_runs(logdir)
    groups = group_runs(runs)
    aggregates = aggregate(groups)
    tables = {
        "scores": summaries.score_table(groups),
        "aggregates": summaries.aggregate_table(aggregates),
        "runs": summaries.run_table(groups, logdir),
    }
    figures = {
        "curves": plots.learning_curves(groups),
        "aggregates": plots.interquartile_means(aggregates, groups),
    }
    template = jinja2.Template(
        PAGE.read_text(encoding="utf-8"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    texts = {
        "index.html": template.render(
            name=logdir.name,
            states=summaries.count_states(runs),
            conditions=shared_conditions(groups),
            tables=tables,
            figures={name: base64.b64encode(png).decode() for name, png in figures.items()},
        ),
        **{f"{name}.md": table.to_markdown() for name, table in tables.items()},
        **{f"{name}.csv": table.to_csv() for name, table in tables.items()},
    }

    out = logdir / "report"
    out.mkdir(exist_ok=True)
    for name, text in texts.items():
        (out / name).write_bytes(text.encode(errors="replace"))
    for name, png in figures.items():
        (out / f"{name}.png").write_bytes(png)
    counts = {state.value: sum(run.state is state for run in runs) for state in State}
    return {"report": str(out / "index.html"), "runs": len(runs), **counts}
