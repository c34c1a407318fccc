"""Gathers the seeds of each experiment, and labels experiments by what tells them apart."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from semail_jax.analysis.runs import Run, State
from semail_jax.config import MACHINE_SETTINGS

Settings = dict[str, Any]

FREE = ("seed", *MACHINE_SETTINGS)  # may differ within an experiment
CONDITIONS = ("preset", "videos", "demo_videos")  # compared across tasks and methods too
UNSET = "unset"  # the run's version of the program had no such setting


class Group(NamedTuple):
    settings: Settings
    label: str
    runs: list[Run]

    @property
    def task(self) -> str:
        return self.settings["task"]

    @property
    def method(self) -> str:
        return self.settings["method"]

    @property
    def title(self) -> str:
        return f"{self.method} ({self.label})" if self.label else self.method

    @property
    def has_disjoint_videos(self) -> bool:
        return self.settings.get("demo_videos") is not None

    @property
    def scored(self) -> list[Run]:
        """The finished runs. Until there is one, those that are under way or were stopped."""
        finished = [run for run in self.runs if run.state is State.FINISHED]
        return finished or [
            run for run in self.runs if run.state is State.UNFINISHED and run.evaluations
        ]


def group_runs(runs: Sequence[Run]) -> list[Group]:
    experiments: list[Settings] = []
    members = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.settings["seed"]):
        if (settings := _experiment(run, runs)) not in experiments:
            experiments.append(settings)
        members[experiments.index(settings)].append(run)
    groups = [
        Group(settings, _label(settings, experiments), members[index])
        for index, settings in enumerate(experiments)
    ]
    return sorted(groups, key=lambda group: (group.task, group.method, group.label))


def shared_conditions(groups: Sequence[Group]) -> str:
    """What the labels leave out because it holds everywhere."""
    settings, experiments = groups[0].settings, [group.settings for group in groups]
    shared = [name for name in CONDITIONS if _share(name, settings, experiments) == 1]
    return _describe(settings, shared)


def _experiment(run: Run, runs: Sequence[Run]) -> Settings:
    settings = run.settings | {name: _data_name(name, run, runs) for name in run.inputs}
    own_scene = run.inputs.get("demo_videos") != run.inputs.get("videos")
    if not (own_scene and run.settings.get("demo_videos")):
        settings["demo_videos"] = None
    return {name: value for name, value in settings.items() if name not in FREE}


def _data_name(name: str, run: Run, runs: Sequence[Run]) -> str | None:
    """Contents decide: data that moved keeps one name, and data that changed gets another."""
    digest = run.inputs[name]
    if digest is None:
        return run.settings.get(name)
    path = next(other.settings.get(name) for other in runs if other.inputs.get(name) == digest)
    is_ambiguous = any(
        other.settings.get(name) == path
        and other.inputs.get(name) != digest
        # A digest is of decoded frames, so colour alone changes it.
        and other.settings.get("env.grey_video") == run.settings.get("env.grey_video")
        for other in runs
    )
    return f"{path or 'default'} #{digest[:6]}" if is_ambiguous else path


def _label(settings: Settings, experiments: Sequence[Settings]) -> str:
    """Leaves out a method's usual values, so that an ablation names only its own change."""
    family = [
        other
        for other in experiments
        if (other["method"], other["preset"]) == (settings["method"], settings["preset"])
    ]
    same_task = [other for other in family if other["task"] == settings["task"]]
    names = [name for name in CONDITIONS if _share(name, settings, experiments) < 1]
    names += [
        name
        for name in sorted({name for other in same_task for name in other} - set(CONDITIONS))
        if _share(name, settings, same_task) < 1 and _share(name, settings, family) <= 0.5
    ]
    return _describe(settings, names)


def _share(name: str, settings: Settings, among: Sequence[Settings]) -> float:
    return sum(other.get(name, UNSET) == settings.get(name, UNSET) for other in among) / len(among)


def _describe(settings: Settings, names: Sequence[str]) -> str:
    values = {name: settings.get(name, UNSET) for name in names}
    return ", ".join(
        f"{name}={'default' if value is None else value}"
        for name, value in values.items()
        if (name, value) != ("demo_videos", None)
    )
