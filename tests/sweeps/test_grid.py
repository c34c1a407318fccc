import dataclasses
from pathlib import Path

import pytest

from semail_jax import UserError
from semail_jax.sweeps.grid import Grid, read_grid

SHIPPED = Path(__file__).parents[2] / "experiments" / "sweeps"
FILE = """\
tasks = ["hopper_hop"]
seeds = [3, 1]

[settings]
preset = "smoke"
train.batch = 4

[overrides.plain]
[overrides.wide]
"train.batch" = 6
"""


def test_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "sweep.toml"
    path.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    assert [(point.name, point.config.train.batch) for point in read_grid(path).points()] == [
        ("hopper_hop-semail-smoke-3-plain", 4),
        ("hopper_hop-semail-smoke-3-wide", 6),
        ("hopper_hop-semail-smoke-1-plain", 4),
        ("hopper_hop-semail-smoke-1-wide", 6),
    ]


def test_a_repeated_seed_runs_once():
    assert len(Grid(["hopper_hop"], seeds=["1", "01", 1]).points()) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tasks = [", "is not TOML"),
        ("", "no tasks"),
        ('task = ["hopper_hop"]', "Unknown sweep file key 'task'"),
        ('tasks = "hopper_hop"', "must be a list"),
        ("settings = 1", "must be a table"),
        ('tasks = ["hopper"]', "Unknown task"),
        (FILE.replace("3, 1", "0.5"), "seed must be a whole number"),
        (FILE + "seed = 2", "seed is not a setting"),
        (FILE + "train.bach = 2", "Unknown setting"),
        (FILE + '[overrides."../up"]', "is not an override"),
        ("[overrides]\nsteps = 1", "is not an override"),
        ('required = ["videos"]\n' + FILE, "needs --videos"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (path := tmp_path / "sweep.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_grid(path).points()


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("semail_table1", 72),
        ("semail_table2", 120),
        ("semail_table2_car", 20),
        ("semail_table3", 40),
        ("semail_table4", 12),
        ("tpil_figure1", 24),
        ("tpil_figure1_first_person", 6),
    ],
)
def test_shipped_files_hold_valid_runs(name, runs):
    grid = read_grid(SHIPPED / f"{name}.toml")
    grid = dataclasses.replace(grid, settings=dict.fromkeys(grid.required, "clips"))
    assert len(grid.points()) == runs
