"""Through submitit's local executor, and with small programs in place of Slurm's."""

import os

import pytest

from semail_jax import UserError
from semail_jax.sweeps import slurm
from semail_jax.sweeps.jobs import Ended, Job
from semail_jax.sweeps.slurm import make_executor, run_on_slurm

# Signals itself and submitit as Slurm would, the first time it runs.
PRE_EMPTED = """
[ -e "$0" ] && echo resumed && exit
touch "$0"; echo started
kill -TERM $$ $PPID; sleep 0.3; kill -USR2 $$ $PPID
exec sleep 60
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def install(**scripts):
        for name, script in ({"srun": "", "sacct": ""} | scripts).items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    return install


def test_a_pre_empted_job_is_requeued_and_a_failed_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(slurm, "POLL_SECONDS", 0.1)
    text = "$(echo 'a'); b"
    jobs = [
        Job("moved", ["sh", "-c", PRE_EMPTED, str(tmp_path / "ran")], tmp_path / "a $b.log"),
        Job("broken", ["sh", "-c", 'echo "$0"; exit 1', text], tmp_path / "broken.log"),
    ]
    events = run_on_slurm(jobs, make_executor(tmp_path / "slurm", 60, [], cluster="local"))
    assert {event for event in events if isinstance(event, Ended)} == {
        ("moved", None),
        ("broken", text),
    }
    assert [job.log.read_text() for job in jobs] == ["started\nresumed\n", f"{text}\n"]


def test_options_reach_sbatch_and_stopping_cancels(programs, tmp_path):
    programs(
        sbatch=f'cp "$1" {tmp_path}/script; echo Submitted batch job 7',
        scancel=f'echo "$1" >>{tmp_path}/cancelled',
    )
    options = ["partition=a b", "--cpus-per-task=8", "exclusive", "mem="]
    jobs = [Job(name, ["true"], tmp_path / name) for name in "ab"]
    events = run_on_slurm(jobs, make_executor(tmp_path / "slurm", 90, options))
    assert next(events) == ("a", "job 7_0")
    events.close()

    assert (tmp_path / "cancelled").read_text().split() == ["7_0", "7_1"]
    script = (tmp_path / "script").read_text()
    for option in ("partition='a b'", "cpus-per-task=8", "exclusive", "gres=gpu:1", "time=90"):
        assert f"#SBATCH --{option}\n" in script
    assert "--mem" not in script and "cpus-per-task=4" not in script


def test_a_refusal_is_one_line(programs, tmp_path):
    programs(sbatch="printf 'invalid\\npartition' >&2; exit 1")
    events = run_on_slurm([Job("a", ["true"], tmp_path / "a")], make_executor(tmp_path, 60, []))
    with pytest.raises(UserError, match=r"refused the jobs.*invalid partition"):
        next(events)


def test_mistakes_are_named(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="--slurm_minutes"):
        make_executor(tmp_path, 60, ["time=1:00:00"])
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="no srun"):
        make_executor(tmp_path, 60, [])
