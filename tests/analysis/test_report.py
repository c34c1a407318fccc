import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from lxml import html

from semail_jax.analysis.plots import seed_range
from semail_jax.analysis.report import write_report
from semail_jax.analysis.runs import find_runs, plan_path

RESULTS = Path(__file__).parents[2] / "experiments" / "results"
ODD_TEXT = "<script>a</script> $\\oops$ 映像"


def rows(logdir, name):
    text = (logdir / "report" / f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def numbers(row, *names):
    return pytest.approx([float(row[name]) for name in names], abs=0.005)


def plan(folder, like, error, **settings):
    stored = json.loads((like / "config.json").read_text())
    stored["settings"] |= settings
    plan_path(folder).parent.mkdir(exist_ok=True)
    plan_path(folder).write_text(json.dumps(stored | {"error": error}))


@pytest.mark.filterwarnings("error", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_sweep_with_runs_in_every_state(write_run, tmp_path):
    first = write_run("a")
    write_run("b", (20, 30, 80), seed=1)
    write_run("c", (100,), result=None, seed=2)
    write_run("=d", (35,), task="walker_run", demo_videos=ODD_TEXT, inputs={"demo_videos": "1"})
    plan(tmp_path / "e", first, ODD_TEXT, seed=3)
    plan(tmp_path / "f", first, None, method="vmail")
    plan(first, first, "an attempt that has since been made good")

    counts = write_report(tmp_path)
    assert list(counts.values())[1:] == [6, 2, 2, 1, 1]
    semail, vmail, disjoint = rows(tmp_path, "scores")
    assert (semail["Runs"], semail["Seeds"]) == ("2 finished, 1 unfinished, 1 failed", "0, 1")
    assert numbers(semail, "Return", "Return spread", "Best return") == [60, 28.284, 70]
    assert numbers(semail, "Normalised", "Best normalised") == [0.5, 0.6]
    assert numbers(semail, "Expert", "Random", "Steps", "Minutes") == [110, 10, 300, 4]
    assert numbers(semail, "Paper return", "Paper / its expert") == [217.9, 0.35]
    assert (vmail["Runs"], vmail["Return"], vmail["Paper return"]) == ("1 missing", "", "74.6")
    assert (disjoint["Runs"], disjoint["Return"]) == ("1 unfinished", "35.0")
    assert (disjoint["Paper return"], disjoint["Paper best normalised"]) == ("", "0.38")
    pooled, _ = rows(tmp_path, "aggregates")
    assert numbers(pooled, "Final IQM", "Final low", "Final high") == [0.5, 0.3, 0.7]
    errors = {row["Folder"]: row["Error"] for row in rows(tmp_path, "runs")}
    assert errors == dict.fromkeys(["a", "b", "c", "'=d", "f"], "") | {"e": ODD_TEXT}

    page = html.parse(counts["report"])
    assert not page.xpath("//script")
    assert page.xpath("//tr[@class='failed']/td[last()]/text()") == [ODD_TEXT]
    assert [link[:14] for link in page.xpath("//@src | //@href")] == ["data:image/png"] * 2


@pytest.mark.filterwarnings("error", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_run_with_no_evaluation_yet(write_run):
    folder = write_run("run", returns=(), result=None)
    write_report(folder)
    assert [(row["Folder"], row["State"]) for row in rows(folder, "runs")] == [
        ("run", "unfinished")
    ]


def test_the_committed_results(tmp_path):
    logdir = shutil.copytree(RESULTS, tmp_path / "results")
    write_report(logdir)
    reported = {row["Folder"]: float(row["Return"]) for row in rows(logdir, "runs")}
    assert reported == {
        str(path.parent.relative_to(RESULTS)): json.loads(path.read_text())["return_mean"]
        for path in RESULTS.rglob("result.json")
    }


def test_a_curve_is_not_drawn_past_its_run(write_run, tmp_path):
    write_run("long", (20, 60, 40))
    write_run("short", (40, 20))
    np.testing.assert_array_equal(
        seed_range(find_runs(tmp_path)), [[100, 200, 300], [30, 40, 40], [20, 20, 40], [40, 60, 40]]
    )
