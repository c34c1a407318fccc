import subprocess
import sys

import pytest

TASK = "--task=finger_spin"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["launch"], "--task is required"),
        (["launch", "--task=cheeta"], "cheetah_run, walker_walk"),
        (["launch", TASK, "--method=x"], "semail, semail_no_act"),
        (["launch", TASK, "--config.train.bacth=3"], "train.batch"),
        (["launch", TASK, "--videos={tmp}"], "No videos in"),
        (["launch", TASK, "--hosts=2"], "need --coordinator"),
        (["benchmark", "--only=updates"], "update, plain, methods"),
        (["evaluate", "--logdir={tmp}"], "not a run folder"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, words, message):
    flags = [word.format(tmp=tmp_path) for word in words[1:]]
    command = [sys.executable, "-m", f"experiments.{words[0]}", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
