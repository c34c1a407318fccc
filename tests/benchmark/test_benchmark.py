import json
import subprocess
import sys

import jax
import jax.numpy as jnp

from semail_jax.benchmark import gpu_checks, suite
from semail_jax.benchmark.update import product_flop


def test_products_are_counted_as_often_as_their_loops_run():
    def program(rows, square, last):
        step = jax.jit(lambda rows, _: (jnp.tanh(rows @ square), None))
        return jax.lax.scan(step, rows, length=7)[0] @ last

    traced = jax.make_jaxpr(program)(jnp.ones((2, 3)), jnp.ones((3, 3)), jnp.ones((3, 5)))
    assert product_flop(traced) == 7 * 2 * (2 * 3 * 3) + 2 * (2 * 3 * 5)


def test_baselines_never_give_a_headline():
    cases = {
        "dm_control/16": {"env_steps_per_second": 1, "peak_memory_mib": 9, "device": "cpu"},
        "plain/8x16": {"seconds_per_update": 5, "peak_memory_mib": 9},
        "env/16": {"env_steps_per_second": 2, "peak_memory_mib": 3},
        "env/1": {"env_steps_per_second": 4, "peak_memory_mib": 1},
    }
    summary = suite.summary(cases)
    assert (summary["env_steps_per_second"], summary["peak_memory_mib"]) == (2, 3)
    assert summary["seconds_per_update"] is None


def test_gpu_checks_outlive_a_failure_and_say_what_they_left_out(monkeypatch):
    monkeypatch.setattr(gpu_checks.agreement, "measure_agreement", lambda config: 1 / 0)
    first, *later = dict(gpu_checks.gpu_checks(0, None, rehearse=False)).values()
    assert "ZeroDivisionError" in first["error"]
    assert later == [{"skipped": "out of time"}] * 5


def test_the_command_ends_with_the_figures_of_what_it_ran():
    words = ["-m", "experiments.benchmark", "--only=render", "--envs=2", "--task=finger_spin"]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    figures = json.loads(done.stdout)
    assert list(figures["cases"]) == ["render/2"]
    assert min(figures[name] for name in ("frames_per_second", "compile_seconds")) > 0
    assert figures["env_steps_per_second"] is None
