"""Runs what the README and docs/ show, in one working folder, on the smoke preset."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.results import tables
from semail_jax.envs.procedural import procedural_clips

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LAUNCHER = re.compile(r"(?:semail |(?:\./run (?:--cuda )?|python -m )experiments\.)(.*)")
FIRST_RUN = "runs/cheetah_run-semail-fast-0"

SHORTENED = {
    "launch": ["--preset=smoke", "--steps=1"],
    "demos": ["--preset=smoke", "--episodes=2"],
    "expert": ["--steps=1"],
    "sweep": ["--dry_run"],
}
# These need a GPU, a cluster or the clips of the results. Only their flags are checked.
TOO_LARGE = re.compile(r"^benchmark|^gpu_check|--coordinator|--slurm|--seed=")


def examples():
    found = {}
    for page in PAGES:
        for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
            if language == "python":
                found[block] = ["-c", block]
            for line in block.splitlines() if language == "sh" else []:
                if match := LAUNCHER.match(line):
                    words = shlex.split(match[1], comments=True)
                    more = SHORTENED.get(words[0], [])
                    more = ["--only_check_args"] if TOO_LARGE.search(match[1]) else more
                    found[" ".join(words)] = ["-m", "experiments", *words, *more]
    return found


EXAMPLES = examples()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the footage that the pages suppose, and the first run under its usual name."""
    folder, scene = tmp_path_factory.mktemp("manual"), np.concatenate(procedural_clips())
    for name in ("my_clips", "other_clips", "my_videos"):
        (folder / name).mkdir()
        np.save(folder / name / "clip.npy", scene[::-1])
    (folder / "runs" / "first").mkdir(parents=True)
    for link in (FIRST_RUN, "runs/first/run"):
        (folder / link).symlink_to(folder / FIRST_RUN.replace("fast", "smoke"))
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: " ".join(text.split())[:70])
def test_an_example_runs(example, folder):
    done = subprocess.run(
        [sys.executable, *EXAMPLES[example]],
        cwd=folder,
        env=os.environ | {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"},  # they are nearly all compiling
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr


def test_the_results_tables_are_those_of_the_committed_runs():
    page = tables.PAGE.read_text()
    assert tables.with_current_tables(page.replace("| semail |", "| edited |")) == page


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "WORKSPACE.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in titles
            ]
