"""What the benchmark measures, and at which sizes."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence

from semail_jax.benchmark import runs, simulation, storage, update
from semail_jax.benchmark.timing import Figures, isolated
from semail_jax.config import Config, override
from semail_jax.envs.tasks import get_task, runs_on_host
from semail_jax.envs.tasks.base import suite_xml
from semail_jax.presets import METHODS, make_config

Measured = Iterator[tuple[str, Figures]]

HEADLINES = ("seconds_per_update", "compile_seconds", "env_steps_per_second", "frames_per_second")


def measure(section: str, config: Config, envs: Sequence[int]) -> Measured:
    """Yields each case's name and figures as it ends."""
    for size, figures in SECTIONS[section](config, envs):
        yield f"{section}/{size}", figures


def usual_sections(config: Config) -> list[str]:
    """All that apply to the task, but for `methods`, which compiles each one."""
    left_out = {"methods"}
    if runs_on_host(config.task):
        left_out |= {"render", "dm_control"}
    elif get_task(config.task).xml != suite_xml(config.task.partition("_")[0]):
        left_out.add("dm_control")
    return [section for section in SECTIONS if section not in left_out]


def summary(cases: dict[str, Figures]) -> Figures:
    """Each headline figure comes from the first of our tuned cases that has it."""
    ours = [one for name, one in cases.items() if not name.startswith(("plain/", "dm_control/"))]
    return {
        "device": next(iter(cases.values()))["device"],
        **{key: next((one[key] for one in ours if key in one), None) for key in HEADLINES},
        "peak_memory_mib": max((one["peak_memory_mib"] for one in ours), default=None),
        "cases": cases,
    }


def _run(function: Callable[..., Figures], *arguments: object) -> Figures:
    return isolated(functools.partial(function, *arguments))


def _update(config: Config, _: Sequence[int]) -> Measured:
    train = config.train
    yield f"{train.batch}x{train.window}", _run(update.measure_update, config)


def _plain(config: Config, envs: Sequence[int]) -> Measured:
    return _update(override(config, update.PLAIN), envs)


def _methods(config: Config, _: Sequence[int]) -> Measured:
    for method, (family, _changes) in METHODS.items():
        if not (family.acts_on_state and runs_on_host(config.task)):
            own = make_config(config.task, method, config.preset)
            yield method, _run(update.measure_update, own)


def _env(config: Config, envs: Sequence[int]) -> Measured:
    if runs_on_host(config.task):  # it steps environments in turn, so one count tells all
        envs = envs[:1]
    return _for_each_count(simulation.measure_steps, config, envs)


def _for_each_count(
    function: Callable[..., Figures], config: Config, envs: Sequence[int]
) -> Measured:
    return ((str(count), _run(function, config, count)) for count in envs)


def _dm_control(config: Config, envs: Sequence[int]) -> Measured:
    return _for_each_count(simulation.measure_dm_control, config, envs[:1])


def _load(*_: object) -> Measured:
    return ((str(count), _run(storage.measure_loading, count)) for count in (5, 50))


def _checkpoint(config: Config, _: Sequence[int]) -> Measured:
    yield config.preset, _run(storage.measure_checkpoint, config)


def _evaluate(config: Config, _: Sequence[int]) -> Measured:
    yield str(config.train.evaluation_episodes), _run(runs.measure_evaluation, config)


def _start(config: Config, _: Sequence[int]) -> Measured:
    with tempfile.TemporaryDirectory() as cache:
        for name in ("cold", "warm"):
            yield name, _run(runs.measure_start, config, cache, time.time())


SECTIONS: dict[str, Callable[[Config, Sequence[int]], Measured]] = {
    "update": _update,
    "plain": _plain,
    "methods": _methods,
    "env": _env,
    "dm_control": _dm_control,
    "render": functools.partial(_for_each_count, simulation.measure_rendering),
    "load": _load,
    "checkpoint": _checkpoint,
    "evaluate": _evaluate,
    "start": _start,
}
