"""Runs that are killed, stopped, or let down by their disk."""

import contextlib
import json
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import sys
import time

import jax
import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event

from semail_jax import UserError, train
from semail_jax.agents import make_agent
from semail_jax.training import checkpoints
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.signals import stop_deferred

pytestmark = pytest.mark.xdist_group("run")


def newest(logdir):
    folder = RunFolder(logdir)
    return checkpoints.restore(folder, make_agent(folder.read_config()))


def names_in_tensorboard(logdir, step):
    names = set()
    with max(logdir.glob("events.out.tfevents.*")).open("rb") as file:
        while header := file.read(12):  # the length and its checksum
            event = Event.FromString(file.read(struct.unpack("<QI", header)[0] + 4)[:-4])
            names |= {value.tag for value in event.summary.value if event.step == step}
    return names


def test_a_run_that_is_killed_and_stopped_ends_as_an_uninterrupted_one(run, smoke, rows, tmp_path):
    def interrupt(number, when, delay=0.0):
        words = [sys.executable, "-m", "experiments.launch", *smoke.flags, f"--logdir={tmp_path}"]
        with subprocess.Popen(words, env=os.environ | {"JAX_NUM_CPU_DEVICES": "2"}) as process:
            while not when():
                assert process.poll() is None
                time.sleep(0.001)
            time.sleep(delay)
            process.send_signal(number)
        assert process.returncode == (143 if number == signal.SIGTERM else -number)

    def exists(pattern):
        return lambda: any(tmp_path.glob(pattern))

    interrupt(signal.SIGKILL, exists("checkpoints/160.*"))  # during a save
    interrupt(signal.SIGKILL, exists("replay/000012.npz"), random.Random(0).uniform(0, 0.1))
    played = int(max(tmp_path.glob("replay/0*.npz")).stem) + 1
    interrupt(signal.SIGTERM, exists(f"replay/{played:06d}.npz"))
    saved = newest(tmp_path)[1]
    assert saved.episodes > played and saved.env_steps == rows(tmp_path)[-1]["env_steps"]
    last_row = json.loads((tmp_path / "metrics.jsonl").read_text().splitlines()[-1])
    shown = names_in_tensorboard(tmp_path, last_row.pop("env_steps"))
    assert [name for name in last_row if name not in shown and last_row[name] is not None] == []

    with (tmp_path / "metrics.jsonl").open("a") as file:  # a row cut short
        file.write('{"env_st')
    resumed = train(smoke.config(**{"train.updates_per_call": 2}), tmp_path)
    assert resumed["resumed_from_step"] == saved.env_steps
    assert rows(tmp_path) == rows(run.logdir)
    assert jax.tree.all(jax.tree.map(np.array_equal, newest(tmp_path)[0], newest(run.logdir)[0]))
    assert len(list(tmp_path.glob("replay/*"))) == 32


def test_a_run_that_saves_seldom_still_saves_when_it_is_stopped_and_when_it_ends(
    smoke, tmp_path, monkeypatch
):
    def saved():
        return sorted(int(path.name) for path in tmp_path.glob("checkpoints/*"))

    def record(journal, env_steps, row):
        if env_steps == 240:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("semail_jax.training.journal.Journal.record", record)
    config = smoke.config(**{"train.cycles_per_checkpoint": 100})
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path)
    signal.signal(signal.SIGINT, before)
    assert saved() == [80, 240]
    train(config, tmp_path)
    assert saved() == [240, 640]


def test_a_first_ctrl_c_waits_for_the_save_and_a_second_does_not():
    def interrupted(times):
        done = []
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt), stop_deferred(lambda: done.append("saved")):
            for _ in range(times):
                signal.raise_signal(signal.SIGINT)
            done.append("cycle")
        signal.signal(signal.SIGINT, before)
        return done

    assert (interrupted(1), interrupted(2)) == (["cycle", "saved"], [])


def largest_file(folder):
    return max((path for path in folder.rglob("*") if path.is_file()), key=os.path.getsize)


def flip_a_bit(folder):
    contents = bytearray(largest_file(folder).read_bytes())
    contents[len(contents) // 2] ^= 1
    largest_file(folder).write_bytes(contents)


DAMAGE = {
    "flipped bit": flip_a_bit,
    "truncated": lambda folder: os.truncate(largest_file(folder), 100),
    "file missing": lambda folder: largest_file(folder).unlink(),
    "counters missing": lambda folder: shutil.rmtree(folder / "progress"),
    "all empty": lambda folder: [os.truncate(p, 0) for p in folder.rglob("*") if p.is_file()],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(run, damage, tmp_path, caplog):
    logdir = shutil.copytree(run.logdir, tmp_path / "run")
    DAMAGE[damage](logdir / "checkpoints" / "640")
    state, progress = newest(logdir)
    assert progress.env_steps == 560 and "640 is damaged" in caplog.text

    with contextlib.closing(checkpoints.Writer(RunFolder(logdir), 560)) as writer:
        writer.save(state, checkpoints.Progress(env_steps=640))
    assert newest(logdir)[1].env_steps == 640

    for step in ("560", "640"):
        DAMAGE[damage](logdir / "checkpoints" / step)
    with pytest.raises(UserError, match="No checkpoint can be read"):
        newest(logdir)


def test_a_save_that_finds_no_room_loses_nothing(run, tmp_path):
    logdir = shutil.copytree(run.logdir, tmp_path / "run")
    state, _ = newest(logdir)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        writer = checkpoints.Writer(RunFolder(logdir), 640)
        with pytest.raises(UserError, match="Is the disk full"), contextlib.closing(writer):
            writer.save(state, checkpoints.Progress(env_steps=720))
            writer.wait()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert newest(logdir)[1].env_steps == 640
    assert (logdir / "checkpoints" / "560" / "state").exists()
